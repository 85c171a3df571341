/** The agent's code that runs before there is a task: `route`, the skill's schema, and `reply`. */

import type { PreparedAgent, PreparedSkill } from "../../agent/prepared-agent.ts";
import type { RequestContext } from "../../agent/task-context.ts";
import { type ErrorScope, inScope } from "../../engine/error-scope.ts";
import { withLazySignal } from "../../engine/lazy-signal.ts";
import { readInput } from "../../engine/operations/task-context.ts";
import { toMessageParts } from "../../engine/recordable.ts";
import type { Start } from "../../engine/records/journal.ts";
import { scanned } from "../../engine/scan.ts";
import type { NewTask } from "../../engine/transitions/lifecycle.ts";
import { parseConversationOptions, readConversation } from "../../features/conversation/conversation.ts";
import { download, link, open } from "../../features/downloads/download.ts";
import { after } from "../../net/timeout.ts";
import type { OptionalContent } from "../../protocol/content.ts";
import { toInput } from "../../protocol/content.ts";
import { readTerms } from "../../protocol/delegation.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { A2AError, ERROR_MAPPING, ErrandError, TimeoutError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { Refused } from "../../protocol/refused.ts";
import type { Part } from "../../protocol/types.ts";
import { describeError } from "../../telemetry/log.ts";
import type { ServiceEnvironment } from "../environment.ts";
import { checkData, checkInputModes, checkOutputModes, namedSkill } from "./admission.ts";

type Verdict =
  | { kind: "task"; skill: string; checked: Start["checked"] }
  | { kind: "reply"; skill: string; parts: Part[] }
  /** The caller gets the error, and nothing is stored. */
  | { kind: "refusal"; error: unknown }
  /** The agent threw, which the caller sees as a task that has ended. */
  | { kind: "failure"; error: unknown; skill: string; admitted: boolean };

interface TriageInput {
  agent: PreparedAgent;
  head: NewTask;
  start: Start;
  /** Throws unless the caller may use the skill. */
  admit: (skill: string) => Promise<unknown>;
}

export function triage(env: ServiceEnvironment, given: TriageInput, closing: AbortSignal): Promise<Verdict> {
  const { agent, head } = given;
  // With none of the agent's code to call, there is nothing to time or to attribute errors to.
  if (!agent.runsCodeAtIntake) return callHooks(env, given, () => closing);
  return new Promise((resolve) => {
    const reached = { skill: head.skill, admitted: false };
    const admit = async (skill: string): Promise<void> => {
      await given.admit(skill);
      Object.assign(reached, { skill, admitted: true });
    };
    let decided = false;
    const decide = (verdict: Verdict): void => {
      decided = true;
      clearTimeout(timer);
      closing.removeEventListener("abort", giveUp);
      resolve(verdict);
    };
    // Created on first use. One for each call, or the listeners that replies add would live as long as the server.
    let controller: AbortController | undefined;
    const own = (): AbortController => {
      controller ??= new AbortController();
      return controller;
    };
    const end = (kind: "refusal" | "failure", error: unknown): void => {
      decide({ kind, error, ...reached });
      inScope({ errorScope }, () => own().abort(error));
    };
    const giveUp = (): void => end("refusal", closing.reason);
    closing.addEventListener("abort", giveUp);
    const fail = (error: unknown): void => decide({ kind: "failure", error, ...reached });
    const report = (error: unknown, message: string): void =>
      env.log.error({ agent: agent.id, error: describeError(error) }, message);
    const errorScope: ErrorScope = {
      strayRejection: (error) => report(error, "The agent left a rejected promise behind"),
      strayException: (error) => (decided ? report(error, "The agent threw after it had replied") : fail(error)),
    };
    const late = (ms: number): void =>
      end("failure", new TimeoutError(`The agent did not reply within ${formatDuration(ms)}.`));
    const timer = agent.timeout === undefined ? undefined : after(agent.timeout, late);
    const thrown = (error: unknown): void => {
      if (error instanceof Refused) {
        // Only server errors are logged, or callers could fill the log.
        if (ERROR_MAPPING[error.code].http >= 500)
          env.log.warn({ agent: agent.id, error: describeError(error) }, "The agent gave no reply");
        decide({ kind: "refusal", error });
      } else fail(error);
    };
    inScope({ errorScope }, () => callHooks(env, { ...given, admit }, () => own().signal)).then(decide, thrown);
  });
}

async function callHooks(
  env: ServiceEnvironment,
  { agent, head, start, admit }: TriageInput,
  signal: () => AbortSignal,
): Promise<Verdict> {
  const { limits } = env;
  const { definition } = agent;
  const routed = definition.route && (await routedSkill(agent, structuredClone(start)));
  let skill: PreparedSkill;
  try {
    skill = (isBound(start) ? undefined : routed) ?? namedSkill(agent, start.message, head.caller);
    await admit(skill.card.id);
    if (!agent.standIn) {
      checkInputModes(start.message, skill.card.inputModes ?? agent.inputModes);
      checkOutputModes(start.acceptedOutputModes, skill.card.outputModes ?? agent.outputModes);
    }
  } catch (error) {
    return { kind: "refusal", error };
  }
  const checked = skill.validator && (await checkData(skill, start.message, limits));
  if (checked instanceof A2AError) return { kind: "refusal", error: checked };

  if (definition.reply) {
    // A copy, because the original is yet to be stored.
    const { caller, extensions, acceptedOutputModes, metadata, ...input } = structuredClone({
      ...start,
      checked,
      caller: head.caller,
    });
    let replied: AbortController | undefined;
    const untilReplied = (): AbortSignal => {
      replied ??= new AbortController();
      return AbortSignal.any([signal(), replied.signal]);
    };
    const reply = async (): Promise<OptionalContent> =>
      definition.reply?.(
        readInput(input),
        withLazySignal(
          {
            contextId: head.contextId,
            skill: skill.card.id,
            caller,
            extensions,
            acceptedOutputModes,
            metadata,
            conversation: async (options) => readConversation(env, head, parseConversationOptions(options).last),
            download: (source, options) => download(env, head, source, options, signal()),
            open: (source, options) => open(env, head, source, options, untilReplied()),
            link: (part) => link(env, part, start.requestOrigin),
          } satisfies Omit<RequestContext, "signal">,
          signal,
        ),
      );
    const content = await reply().finally(() => replied?.abort());
    if (content != null) {
      const parts = await scanned(env, "outgoing", head, toMessageParts(content, "What reply returned", limits));
      return { kind: "reply", skill: skill.card.id, parts };
    }
  }
  return { kind: "task", skill: skill.card.id, checked };
}

/** A stand-in has authorized only the named skill, so `route` may not choose another. */
function isBound({ message: { metadata } }: Start): boolean {
  return metadata?.skillId != null && readTerms(metadata, "message.metadata")?.bindSkill === true;
}

async function routedSkill({ definition, skills }: PreparedAgent, start: Start): Promise<PreparedSkill | undefined> {
  const id = await definition.route?.(toInput(start.message));
  if (id == null) return undefined;
  const skill = skills.get(id);
  if (skill) return skill;
  throw new ErrandError(
    "UNKNOWN_SKILL",
    `The agent's route returned ${quote(String(id))}, which is not one of its skills.`,
  );
}
