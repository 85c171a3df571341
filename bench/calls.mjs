/** The JSON-RPC calls that are timed. Each checks its response, so a server gains nothing by a fast wrong answer. */
import { randomUUID } from "node:crypto";
import { createParser } from "eventsource-parser";
import { chunkAt } from "./chunks.mjs";

const HEADERS = { "content-type": "application/json", "a2a-version": "1.0" };

async function post(connection, method, params) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  return (await connection.request({ method: "POST", path: "/rpc", headers: HEADERS, body })).body;
}

export function saying(parts, ids) {
  return { message: { messageId: randomUUID(), role: "ROLE_USER", parts: [parts].flat(), ...ids } };
}

export function unexpected(wanted, response) {
  return new Error(`Expected ${wanted}, but got ${JSON.stringify(response)?.slice(0, 500)}`);
}

export async function send(connection, state, parts, ids, configuration) {
  const response = await (await post(connection, "SendMessage", { ...saying(parts, ids), configuration })).json();
  if (response.result?.task?.status.state !== state) throw unexpected(`a task in ${state}`, response);
  return response.result.task;
}

export async function echo(connection) {
  const text = `Echo ${randomUUID()}`;
  const { artifacts } = await send(connection, "TASK_STATE_COMPLETED", { text });
  if (artifacts?.length !== 1 || artifacts[0].parts[0].text !== text) throw unexpected("the text back", artifacts);
}

function checkEcho(result, text, steps) {
  if (result?.text !== text || result.sum !== (steps * (steps + 1)) / 2) {
    throw unexpected(`the text back, and the sum of ${steps} steps`, result);
  }
}

/** The agent takes the steps one after another, and then echoes the text. */
export async function echoAfterSteps(connection, steps) {
  if (steps === 0) return echo(connection);
  const text = `Echo ${randomUUID()}`;
  const { artifacts } = await send(connection, "TASK_STATE_COMPLETED", { data: { echo: { text, steps } } });
  checkEcho(artifacts?.[0].parts[0].data, text, steps);
}

/** The same work for Restate and DBOS, which take plain JSON and not A2A. */
export async function runWorkflow(connection, steps) {
  const text = `Echo ${randomUUID()}`;
  const headers = { "content-type": "application/json", "idempotency-key": randomUUID() };
  const body = JSON.stringify({ text, steps });
  const response = await connection.request({ method: "POST", path: "/bench/run", headers, body });
  checkEcho(await response.body.json(), text, steps);
}

/** `work` is what the agent is to do besides asking. */
export function pause(connection, work, contextId) {
  return send(connection, "TASK_STATE_INPUT_REQUIRED", { data: { pause: true, ...work } }, { contextId });
}

/** The answer to the agent's question replays the steps. */
export async function takeSteps(connection, steps) {
  const { id } = await send(connection, "TASK_STATE_INPUT_REQUIRED", { data: { steps } });
  const paused = performance.now();
  const { data } = (await answer(connection, id)).artifacts[0].parts[0];
  if (data.sum !== (steps * (steps + 1)) / 2 || data.ran !== 0) throw unexpected("every step replayed", data);
  return { replayMs: performance.now() - paused };
}

export function answer(connection, taskId) {
  return send(connection, "TASK_STATE_COMPLETED", { text: "Yes" }, { taskId });
}

/** Answers without waiting for the work that follows, and without being sent its result. */
export async function release(connection, taskId) {
  const params = { ...saying({ text: "Yes" }, { taskId }), configuration: { returnImmediately: true } };
  const response = await (await post(connection, "SendMessage", params)).json();
  if (response.result?.task?.id !== taskId) throw unexpected("the task", response);
}

export async function getTask(connection, id) {
  const response = await (await post(connection, "GetTask", { id })).json();
  if (response.result?.id !== id) throw unexpected("the task", response);
  return response.result;
}

export async function list(connection, filter) {
  const response = await (await post(connection, "ListTasks", filter)).json();
  if (!response.result) throw unexpected("a list", response);
  return response.result;
}

/** Resolves once the first event is here. Nothing more is read until the function that it resolves to is called. */
export async function subscribe(connection, id) {
  const events = eventsOf(await post(connection, "SubscribeToTask", { id }));
  const { value } = await events.next();
  if (value?.[0].result?.task?.id !== id) throw unexpected("the task as the first event", value);
  return (work) => readChunks(events, work);
}

/** Resolves to the number of events. */
export async function stream(connection, work) {
  return readChunks(eventsOf(await post(connection, "SendStreamingMessage", saying({ data: work }))), work);
}

/** Yields the events that each read completes. */
async function* eventsOf(body) {
  const events = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(JSON.parse(data)) });
  const decoder = new TextDecoder();
  for await (const bytes of body) {
    parser.feed(decoder.decode(bytes, { stream: true }));
    if (events.length > 0) yield events.splice(0);
  }
}

/** A server may put several chunks into one event, but must give each once and in order. */
async function readChunks(pages, { chunks = 0, bytes }) {
  let read = 0;
  let events = 0;
  let last;
  for await (const page of pages) {
    events += page.length;
    for (last of page) {
      for (const { text } of last.result?.artifactUpdate?.artifact.parts ?? []) {
        for (let at = 0; at < text.length; at += bytes) {
          if (text.slice(at, at + bytes) !== chunkAt(read++, bytes)) throw unexpected(`chunk ${read - 1}`, last);
        }
      }
    }
  }
  if (last?.result?.statusUpdate?.status.state !== "TASK_STATE_COMPLETED") throw unexpected("completion", last);
  if (read !== chunks) throw unexpected(`${chunks} chunks`, read);
  return events;
}

/** Calls `onChunk` with each chunk's age in milliseconds, and whether it begins the artifact, until that returns true. */
export async function stamps(connection, count, onChunk) {
  let enough = false;
  const parser = createParser({
    onEvent({ data }) {
      const { artifact, append } = JSON.parse(data).result?.artifactUpdate ?? {};
      const made = artifact?.parts[0].text.trim();
      if (made) enough ||= onChunk(Number(process.hrtime.bigint() - BigInt(made)) / 1e6, !append);
    },
  });
  for await (const bytes of await post(connection, "SendStreamingMessage", saying({ data: { stamps: count } }))) {
    parser.feed(bytes.toString());
    if (enough) return;
  }
  throw new Error("The stream ended before it had given what was waited for.");
}
