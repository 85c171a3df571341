import { type A2AOperation, isA2A } from "../../openapi/model.ts";
import { skimSpec } from "../../openapi/read.ts";
import { type Outcome, runExamples } from "../../openapi/run.ts";
import { ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { counted } from "../../protocol/plain-text.ts";
import { page } from "../card/text.ts";
import { connectOptions } from "../connect-options.ts";
import { EXIT } from "../exit-codes.ts";
import { jsonOutput, print } from "../stdout.ts";
import { timeLimit } from "../stopping.ts";
import type { RunFlags } from "./flags.ts";
import { loadSpec } from "./load.ts";
import { ExampleSender } from "./sending.ts";

export async function run(file: string, flags: RunFlags): Promise<number> {
  const spec = await loadSpec(file, flags.only, skimSpec);
  const operations = mapAddresses(spec.operations.filter(isA2A), flags.map ?? []);
  if (operations.length === 0) throw new ErrandError("INVALID_SPEC", `${file} has no A2A operation to run.`);
  const abortScope = timeLimit(flags);
  const sender = new ExampleSender(await connectOptions(file, flags, abortScope.signal), operations);
  const outcomes: Outcome[] = [];
  try {
    for await (const outcome of runExamples(spec, operations, (call, operation) => sender.send(call, operation))) {
      outcome.problems = outcome.problems.map((problem) => sender.redact(problem));
      outcomes.push(outcome);
      if (flags.output === "text") print(page(outcomeLines(file, outcome)));
      if (flags.output === "jsonl") print(jsonOutput(outcome, "jsonl"));
      abortScope.signal.throwIfAborted();
    }
  } finally {
    abortScope.release();
    await sender.close();
  }
  const count = (wanted: Outcome["status"]): number => outcomes.filter(({ status }) => status === wanted).length;
  const [passed, failed, skipped] = [count("passed"), count("failed"), count("skipped")];
  // A run that sent nothing does not pass.
  const ok = failed === 0 && passed > 0;
  if (flags.output === "text") print(`\n${passed} passed, ${failed} failed, ${skipped} skipped.\n`);
  if (flags.output === "json") print(jsonOutput({ ok, passed, failed, skipped, outcomes }, "json"));
  return ok ? EXIT.ok : EXIT.error;
}

function outcomeLines(file: string, { status, operation, line, replies, state, ms, problems }: Outcome): string[] {
  const seen = [replies > 1 && counted(replies, "event"), state, `${ms} ms`].filter(Boolean).join(", ");
  const head = `${status.padEnd(8)} ${operation}  (${status === "passed" ? seen : `${file}:${line}`})`;
  return [head, ...problems.map((problem) => `         ${problem}`)];
}

/**
 * Applies --map. A mapping that matches nothing is an error, or the examples would go to the address that the user
 * wanted to avoid.
 */
function mapAddresses(operations: A2AOperation[], mappings: [string, string][]): A2AOperation[] {
  const base = (url: string): string => new URL(url).href.replace(/\/$/, "");
  const fits = (url: string | undefined, from: string): url is string =>
    url !== undefined && URL.canParse(url) && `${base(url).replace(/\?.*/, "")}/`.startsWith(`${base(from)}/`);
  const unusedMapping = mappings.find(([from]) =>
    operations.every(({ settings }) => !fits(settings.endpoint, from) && !fits(settings.agentCardUrl, from)),
  );
  if (unusedMapping)
    throw invalidOptions(
      `No operation is at ${new URL(unusedMapping[0]).origin}${new URL(unusedMapping[0]).pathname} (--map).`,
    );
  const mapped = (url: string): string => {
    const [from, to] = mappings.find(([one]) => fits(url, one)) ?? [];
    return from && to ? base(to) + new URL(url).href.slice(base(from).length) : url;
  };
  return operations.map(({ settings, call, ...rest }) => {
    const [endpoint, agentCardUrl] = [
      mapped(settings.endpoint),
      settings.agentCardUrl && mapped(settings.agentCardUrl),
    ];
    return { ...rest, settings: { ...settings, endpoint, agentCardUrl }, call: call && { ...call, endpoint } };
  });
}
