/** Turns a stored task into a file for `errand eval`, with its messages, answers, events and model calls. */
import { Document } from "yaml";
import type { JournalEntry, Start } from "../engine/records/journal.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import { decodeTyped, encodeTyped } from "../engine/records/typed-value.ts";
import { readHistory } from "../engine/run/history.ts";
import { readKey } from "../engine/run/keys.ts";
import { ANONYMOUS } from "../protocol/caller.ts";
import { compact, isObject, tryParseJson } from "../protocol/json.ts";
import { DEFAULT_LIMITS } from "../protocol/limits.ts";
import { stateName } from "../protocol/states.ts";
import type { Message, Part } from "../protocol/types.ts";
import { maskedWithFiles, withBytes } from "./case-files.ts";
import type { Mask } from "./case-secrets.ts";

export interface JournaledTask {
  task: Pick<TaskRecord, "id" | "agent" | "skill" | "caller" | "status" | "deciders">;
  journal: readonly JournalEntry[];
  /** The keys of the questions that a parent's code has answered, as it will again. */
  answeredByCode?: ReadonlySet<string>;
}

type Scripted = JournalEntry & { scope?: string };
type FileBytes = ReadonlyMap<string, Buffer>;

const HEADER = ` Run it with: errand eval <this file> --agent <the agent's file>
 Its model calls are replayed, but tools and other steps run for real. Add what a good answer must have to "expect".`;

/** `descendants` are the tasks below `top` that are in the same store. */
export function caseFileOf(
  top: JournaledTask,
  descendants: readonly JournaledTask[],
  mask: Mask,
  files: FileBytes = new Map(),
): string {
  const { task, journal } = top;
  const { parts = [], metadata } = (journal[0]?.value as Start | undefined)?.message ?? {};
  const { skillId, ...ownMetadata } = metadata ?? {};
  const isScripted = (one: JournaledTask, { key }: JournalEntry): boolean =>
    !one.answeredByCode?.has(key) && (one === top || !key.startsWith("messages:"));
  const entries = [top, ...descendants]
    .flatMap((one) => withScopes(one).filter((entry) => isScripted(one, entry)))
    .sort((a, b) => a.at - b.at);
  const script = entries.flatMap(
    (entry, at) => scriptStepOf(entry, entries[at - 1]?.at ?? entry.at, task, files) ?? [],
  );
  const modelCalls = entries.flatMap((entry) => modelCallOf(entry) ?? []);
  const state = stateName(task.status.state);
  const one = compact({
    name: `Task ${task.id}`,
    send: contentOf(parts, files),
    skill: skillId,
    metadata: Object.keys(ownMetadata).length > 0 ? ownMetadata : undefined,
    caller: task.caller.subject === ANONYMOUS.subject ? undefined : task.caller.subject,
    scopes: task.caller.scopes.length > 0 ? task.caller.scopes : undefined,
    script: script.length > 0 ? script : undefined,
    // A task that failed is saved to show that the fix works.
    expect: { state: ["rejected", "input-required", "auth-required"].includes(state) ? state : "completed" },
    // Even an empty list keeps the case from calling a model unasked.
    modelCalls,
  });
  const document = new Document(maskedWithFiles({ entry: task.agent, cases: [one] }, mask), {
    aliasDuplicateObjects: false,
  });
  document.commentBefore = HEADER;
  return document.toString({ lineWidth: 120 });
}

/** The messages that a case of these tasks sends. */
export function messagesIn(chain: readonly JournaledTask[]): unknown[] {
  const isMessage = ({ key }: JournalEntry): boolean => /^(ask|messages):/.test(key);
  return [chain[0]?.journal[0], ...chain.flatMap(({ journal }) => journal.filter(isMessage))].map(
    (entry) => entry?.value,
  );
}

function contentOf(parts: Part[], files: FileBytes): string | object[] {
  const [only] = parts;
  return parts.length === 1 && only?.text?.trim() && Object.keys(only).length === 1
    ? only.text
    : parts.map((part) => withBytes(part, files));
}

/** `since` is the time of the entry before. */
function scriptStepOf(
  { key, at, value, error, scope }: Scripted,
  since: number,
  task: JournaledTask["task"],
  files: FileBytes,
): object | undefined {
  const { kind, name, occurrence } = readKey(key);
  if (kind === "messages" && Array.isArray(value))
    return (value as unknown as Message[]).map(({ parts }) => ({ correct: contentOf(parts, files), read: occurrence }));
  if (kind === "auth" && !error) return { credential: "put-a-test-credential-here" };
  if (kind === "auth" && error?.code === "DECLINED") return { answer: "no", to: name };
  if (kind === "waitFor" && !error) return compact({ event: name, data: decodeTyped(value) });
  if (kind !== "ask" && kind !== "approve" && kind !== "auth") return undefined;
  if (error?.name === "TimeoutError")
    return [
      { expect: { state: kind === "auth" ? "auth-required" : "input-required" } },
      { wait: `${Math.ceil((at - since) / 1000) + 1}s` },
    ];
  if (!isObject(value)) return undefined;
  const { approved, note, by, relayedFrom = by } = value;
  const sender = senderOf(task, scope, relayedFrom);
  if (kind === "ask")
    return { answer: contentOf((value.message as unknown as Message).parts, files), to: name, ...sender };
  return { answer: note === undefined ? (approved ? "yes" : "no") : { data: { approved, note } }, to: name, ...sender };
}

/** An operator or a link needs no scope to answer, but the caller who takes their place in a case does. */
function senderOf({ deciders }: JournaledTask["task"], scope: string | undefined, person: unknown): object {
  const decider = deciders?.find(({ subject }) => subject === person);
  const scopes = scope === undefined ? decider?.scopes : [scope];
  return scopes?.length ? { caller: typeof person === "string" ? person : "approver", scopes } : {};
}

/** The journal has a question's scope only as the last line of its text. */
function withScopes({ journal }: JournaledTask): Scripted[] {
  const { calls } = readHistory(journal);
  return journal.map((entry) => {
    const scope = tryParseJson(/\nscope: (".*")$/.exec(calls.get(entry.key)?.text ?? "")?.[1] ?? "");
    return typeof scope === "string" ? { ...entry, scope } : entry;
  });
}

function modelCallOf({ key, value: stored }: JournalEntry): object | undefined {
  if (!key.startsWith("step:model#")) return undefined;
  const result = decodeTyped(stored);
  // The OpenAI Agents integration wraps each step's result, to add the changes to its run context.
  const recorded = isObject(result) && !("needsBreak" in result) ? result.value : result;
  if (!isObject(recorded) || !isObject(recorded.call) || typeof recorded.call.digest !== "string") return undefined;
  const { model, digest, usage = {} } = recorded.call;
  const text = textIn(recorded.value);
  const encoded = encodeTyped(recorded.value, DEFAULT_LIMITS.jsonDepth);
  if ("problem" in encoded) return undefined;
  const [output, value] = [text === "" ? [] : [{ text }], JSON.parse(encoded.json)];
  return { model, digest, output, finish: { reason: "stop", usage }, value };
}

/** The text of a recorded answer of the AI SDK, the OpenAI Agents SDK or LangGraph. */
function textIn(node: unknown): string {
  if (Array.isArray(node)) return node.map(textIn).join("");
  if (!isObject(node)) return "";
  if (node.type === "text-delta") return String(node.delta);
  if (node.type === "text" || node.type === "output_text" || (node.type === undefined && typeof node.text === "string"))
    return String(node.text);
  return node.type === undefined || node.type === "message" ? textIn(node.content ?? node.output) : "";
}
