import { CONFIRMATION, pendingCalls, toolResponse } from "../../client/lenient/tool-answers.ts";
import { maskUrl } from "../../client/tap.ts";
import { isObject } from "../../protocol/json.ts";
import { printableLine } from "../../protocol/printable.ts";
import { questionsOf } from "../../protocol/questions.ts";
import type { Task } from "../../protocol/types.ts";
import type { ClientFlags } from "../client-flags.ts";
import { programName, shellWord } from "./shell.ts";

type Flags = Record<string, string | string[] | boolean | undefined>;

/** Suggests commands to run next. They connect to the agent as this command did, and contain no secret. */
export class Advice {
  readonly #agent: string;
  readonly #connection: Flags;
  /** The secret flags that the user gave, and must add again. */
  readonly #withheld: string[];

  constructor(agent: string, flags: ClientFlags) {
    const { transport, ca, cert, key, proxy } = flags;
    const secretProxy = proxy !== undefined && maskUrl(proxy) !== proxy;
    this.#agent = maskUrl(agent);
    this.#connection = {
      registry: flags.registry === process.env.ERRAND_REGISTRY ? undefined : flags.registry,
      transport,
      "a2a-version": flags.a2aVersion,
      "auth-card": flags.authCard,
      "allow-origin": flags.allowOrigin,
      extension: flags.extension,
      jwks: flags.jwks,
      "allow-partial-signature": flags.allowPartialSignature,
      ca,
      cert,
      key,
      proxy: secretProxy ? undefined : proxy,
      "client-id": flags.clientId,
      issuer: flags.issuer,
      flow: flags.flow,
      scope: flags.scope,
      resource: flags.resource,
      audience: flags.audience,
      "redirect-uri": flags.redirectUri,
      "no-token-cache": flags.tokenCache === false || undefined,
    };
    this.#withheld = [
      flags.auth && flags.auth !== process.env.ERRAND_AUTH && "--auth",
      flags.apiKey && "--api-key",
      flags.clientSecret && "--client-secret",
      flags.header && "--header",
      secretProxy && "--proxy",
      this.#agent !== agent && "secret in the URL",
    ].filter((name): name is string => Boolean(name));
  }

  /** For a task that waits for its caller: a command for each of its questions. */
  answer(task: Task): string[] {
    const questions = questionsOf(task.status);
    const answers = questions.flatMap(({ id, kind, asker, link, scope, self, schema, parts }, index) => {
      const ids = { "task-id": task.id, "context-id": task.contextId || undefined, "question-id": id };
      const which = questions.length > 1 ? ` ${index + 1}${asker ? ` (${printableLine(asker)})` : ""}` : "";
      const who = scope === undefined ? "" : `, with credentials that have the scope ${printableLine(scope)}`;
      const second = scope === undefined || self ? [] : [`Someone other than the task's sender must answer${which}.`];
      const part = pendingCalls(parts).map((call) =>
        JSON.stringify(
          toolResponse(call, call.name === CONFIRMATION ? { confirmed: true } : { result: "your answer" }),
        ),
      );
      if (part.length > 0) return [...second, `To answer${which}${who}:`, this.#command("send", { ...ids, part })];
      if (link) return [`To decline${which}:`, this.#command("send", ids, "no")];
      const isForm = kind === "ask" && (schema?.type === "object" || schema?.type === "array");
      const command = isForm
        ? this.#command("send", { ...ids, data: blanksFor(schema) })
        : this.#command("send", ids, "your answer");
      return [...second, `To answer${which}${who}:`, command];
    });
    if (task.status.state !== "TASK_STATE_AUTH_REQUIRED") return this.#lines(answers);
    const watch = this.#command("task watch", { "until-end": true }, task.id);
    return this.#lines(["To wait for it while you give the agent its credential:", watch, ...answers]);
  }

  resume(id: string, untilEnd?: boolean): string[] {
    return this.#lines([
      `The task ${printableLine(id)} was not canceled. To pick it up:`,
      this.#command("task watch", { "until-end": untilEnd }, id),
    ]);
  }

  waitForOperator(id: string): string[] {
    return this.#lines([
      "To wait until an operator has let it go on:",
      this.#command("task watch", { "until-end": true }, id),
    ]);
  }

  watch(id: string): string[] {
    return this.#lines(["To follow it:", this.#command("task watch", {}, id)]);
  }

  resumeSave(id: string, dir: string): string[] {
    return this.#lines(["To continue the download:", this.#command("task get", { save: dir }, id)]);
  }

  save(id: string): string[] {
    return this.#lines(["To save the files:", this.#command("task get", { save: "." }, id)]);
  }

  #lines(lines: string[]): string[] {
    if (this.#withheld.length === 0) return lines;
    return [...lines, `Add the same ${this.#withheld.join(" and ")}; secrets are not shown.`];
  }

  #command(name: string, own: Flags, last?: string): string {
    const flags = Object.entries({ ...this.#connection, ...own }).flatMap(([flag, values = []]) =>
      [values].flat().flatMap((value) => (typeof value === "string" ? [`--${flag}`, value] : [`--${flag}`])),
    );
    const words = [this.#agent, ...flags, ...(last?.startsWith("-") ? ["--"] : []), last ?? []].flat();
    return `  ${programName()} ${name} ${words.map(shellWord).join(" ")}`;
  }
}

/** The shape of an answer, such as `{"seats": <number>}`. It is no JSON, so it cannot be sent unfilled. */
function blanksFor(schema: unknown): string {
  const { type, properties, items } = isObject(schema) ? schema : {};
  if (type === "array") return `[${blanksFor(items)}]`;
  if (!isObject(properties)) return `<${typeof type === "string" ? type : "value"}>`;
  const fields = Object.entries(properties).map(([name, field]) => `${JSON.stringify(name)}: ${blanksFor(field)}`);
  return `{${fields.join(", ")}}`;
}
