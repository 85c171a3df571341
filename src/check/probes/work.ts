/** The probes that start tasks, and the one that cancels them. No other probe sends a message. */
import { v4 as randomId } from "uuid";
import { ConnectionError } from "../../client/errors.ts";
import { AbortScope } from "../../client/timing.ts";
import { A2AError, TimeoutError } from "../../protocol/errors.ts";
import { quote, tryParseJson } from "../../protocol/json.ts";
import { essence, overlaps } from "../../protocol/media-types.ts";
import { isInterrupted, isTerminal, stateName } from "../../protocol/states.ts";
import { endsStream, statusOf, taskIdOf } from "../../protocol/stream-order.ts";
import type { Message, Part } from "../../protocol/types.ts";
import type { ProbeContext } from "../probe-context.ts";
import { type Fault, type Verdict, verdictOfError } from "../probe-results.ts";
import { checkBuffering, checkStreamShape, type Recording } from "../stream-rules.ts";
import { missingCapability, NOT_SERVED } from "./capabilities.ts";

const WORK_TIMEOUT_MS = 30_000;
/** How long a stream gets to close after its last event. */
const CLOSE_TIMEOUT_MS = 3000;
const MAX_EVENTS = 10_000;
const MAY_RUN = "Its task, if it made one, could not be canceled.";

/** The part to send, or the reason why nothing is sent. */
export function partToSend({ options: { send }, discovery: { card } }: ProbeContext): Part | { skipped: string } {
  if (send === undefined || send === false) return { skipped: "it starts work; allow that with --send" };
  const [skill] = card.skills;
  const text = send === true ? skill?.examples?.[0] : send;
  if (!text) return { skipped: "the first skill has no example; give --send a text" };
  const modes = skill?.inputModes?.length ? skill.inputModes : card.defaultInputModes;
  if (modes.length === 0 || modes.some((mode) => overlaps(mode, "text/plain"))) return { text };
  const data = tryParseJson(text);
  return data === undefined ? { text } : { data };
}

function messageOf(part: Part): Message {
  return { messageId: randomId(), role: "ROLE_USER", parts: [part] };
}

/** An agent may refuse the message that we chose, so that skips the probe instead of failing it. */
function verdictOfSend(error: unknown): Verdict {
  if (error instanceof A2AError && (error.code === "INVALID_PARAMS" || error.code === "CONTENT_TYPE_NOT_SUPPORTED")) {
    return { skipped: `the agent refused the message (${quote(error.message)}); give --send another text` };
  }
  return verdictOfError(error);
}

export async function probeSend({ client, started }: ProbeContext, part: Part): Promise<Verdict> {
  const request = { message: messageOf(part), configuration: { returnImmediately: true } };
  let id: string | undefined;
  try {
    id = (await client.call("SendMessage", request, { timeout: WORK_TIMEOUT_MS })).task?.id;
  } catch (error) {
    client.settings.signal?.throwIfAborted();
    // A timeout is not a failure, because a direct reply may take any time.
    return error instanceof TimeoutError ? { skipped: `${error.message} ${MAY_RUN}` } : verdictOfSend(error);
  }
  if (id === undefined) return [];
  started.add(id);
  const { error } = await client.ask("GetTask", { id });
  if (error?.code !== "TASK_NOT_FOUND") return error ? verdictOfError(error) : [];
  const fix = "Store a task before you answer with it, where every replica can read it.";
  return [{ rule: "task-lost", message: "GetTask does not find the task that SendMessage has just returned.", fix }];
}

/** Reads until the stream ends, the task pauses or time is up. An error before the first event is thrown. */
async function record({ client, started }: ProbeContext, part: Part): Promise<Recording> {
  const { signal, callTimeout = WORK_TIMEOUT_MS } = client.settings;
  const timeoutError = (after: string): Error => new TimeoutError(`The stream had no event for ${after}.`);
  const abortScope = new AbortScope(signal).expireIn(callTimeout, timeoutError);
  const events: Recording["events"] = [];
  const ended = (end: Recording["end"]): Recording => ({ events, end, headers: client.wire.headers });
  let taskId: string | undefined;
  let concluded = false;
  try {
    const overrides = { signal: abortScope.signal, timeout: WORK_TIMEOUT_MS };
    for await (const event of client.open("SendStreamingMessage", { message: messageOf(part) }, overrides)) {
      // Only the first id is ours to cancel. A later, different one may be another caller's.
      taskId ??= taskIdOf(event);
      if (taskId !== undefined) started.add(taskId);
      if (!concluded && endsStream(event, events.length)) {
        concluded = true;
        abortScope.expireIn(Math.min(CLOSE_TIMEOUT_MS, callTimeout), timeoutError);
      }
      events.push({ event, at: performance.now() });
      const status = statusOf(event);
      // A stream may stay open through a pause (§7.6.1).
      if ((!concluded && status && isInterrupted(status.state)) || events.length >= MAX_EVENTS) return ended("left");
    }
    return ended("closed");
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof TimeoutError) return ended("left");
    if (error instanceof ConnectionError && events.length > 0) return ended("cut");
    throw error;
  } finally {
    abortScope.abort();
  }
}

/** Checks one stream twice: whether it is well formed, and whether it arrived without buffering. */
export async function probeStream(
  probeContext: ProbeContext,
  part: Part,
): Promise<{ shape: Verdict; delivery: Verdict }> {
  const { protocolBinding, protocolVersion } = probeContext.client.interface;
  const noStream = (shape: Verdict) => ({ shape, delivery: { skipped: "there was no stream to watch" } });
  let recording: Recording;
  try {
    recording = await record(probeContext, part);
  } catch (error) {
    probeContext.client.settings.signal?.throwIfAborted();
    if (!(error instanceof A2AError && NOT_SERVED.includes(error.code))) return noStream(verdictOfSend(error));
    return noStream([missingCapability("streaming", "SendStreamingMessage", error)]);
  }
  if (recording.events.length === 0) {
    const fix = "Send the Task at once, and turn off buffering in any proxy. For a slow reply, raise --call-timeout.";
    return noStream([{ rule: "stream-silent", message: `No event arrived in time. ${MAY_RUN}`, fix }]);
  }
  const type = essence(recording.headers["content-type"] ?? "");
  if (protocolBinding !== "GRPC" && type !== "text/event-stream") {
    const message = `SendStreamingMessage was answered with ${quote(type)}, not with a stream.`;
    const section = protocolBinding === "HTTP+JSON" ? "§11.7" : undefined;
    return noStream([{ rule: "stream-content-type", message, fix: "Answer with text/event-stream.", section }]);
  }
  return { shape: checkStreamShape(recording, protocolVersion), delivery: checkBuffering(recording) };
}

/** Cancels the unfinished tasks. It also runs after the check has been aborted, so it ignores that signal. */
export async function probeCancel(probeContext: ProbeContext): Promise<Verdict> {
  const { client, started } = probeContext;
  const neverAborted = { signal: new AbortController().signal };
  const faults: Fault[] = [];
  let canceled = false;
  for (const id of started) {
    let why: string;
    try {
      const cancel = await client.attempt("CancelTask", { id }, neverAborted);
      const { value: task, error } = await client.attempt("GetTask", { id, historyLength: 0 }, neverAborted);
      const state = (task ?? cancel.value)?.status.state;
      canceled ||= state === "TASK_STATE_CANCELED";
      if (state && isTerminal(state)) {
        probeContext.endedTask = id;
        continue;
      }
      // The task cannot be read, but it has been deleted or has ended.
      if (!state && (error?.code === "TASK_NOT_FOUND" || cancel.error?.code === "TASK_NOT_CANCELABLE")) continue;
      why = cancel.error
        ? `CancelTask got ${cancel.error.code}`
        : `it is ${state && stateName(state)} after CancelTask`;
    } catch (error) {
      why = (error as Error).message.replace(/\.$/, "");
    }
    const fix = "End that task yourself, and have CancelTask put a task in the canceled state.";
    faults.push({ rule: "task-left-running", message: `The probe's task ${quote(id)} has not ended: ${why}.`, fix });
  }
  return canceled || faults.length > 0 ? faults : { skipped: "no task was left unfinished" };
}
