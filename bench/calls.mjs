/** The JSON-RPC calls that are timed. Each checks its response, so a server gains nothing by a fast wrong answer. */
import { randomUUID } from "node:crypto";
import { createParser } from "eventsource-parser";

const HEADERS = { "content-type": "application/json", "a2a-version": "1.0" };

async function post(connection, method, part) {
  const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [part] };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { message } });
  return (await connection.request({ method: "POST", path: "/rpc", headers: HEADERS, body })).body;
}

function unexpected(wanted, response) {
  return new Error(`Expected ${wanted}, but got ${JSON.stringify(response)?.slice(0, 500)}`);
}

export async function echo(connection) {
  const text = `Echo ${randomUUID()}`;
  const response = await (await post(connection, "SendMessage", { text })).json();
  const { status, artifacts } = response.result?.task ?? {};
  if (status?.state !== "TASK_STATE_COMPLETED" || artifacts?.length !== 1 || artifacts[0].parts[0].text !== text) {
    throw unexpected("a completed task with the text as its one artifact", response);
  }
}

export async function pause(connection) {
  const response = await (await post(connection, "SendMessage", { data: { pause: true } })).json();
  if (response.result?.task?.status.state !== "TASK_STATE_INPUT_REQUIRED") throw unexpected("a paused task", response);
}

/** Resolves to the milliseconds from the request to the stream's end, and the number of events. */
export async function stream(connection, chunks) {
  const expected = Array.from({ length: chunks }, (_, index) => `${index} `).join("");
  let text = "";
  let events = 0;
  let last;
  const parser = createParser({
    onEvent({ data }) {
      events++;
      last = JSON.parse(data);
      const update = last.result?.artifactUpdate;
      if (update) text = (update.append ? text : "") + update.artifact.parts.map((part) => part.text).join("");
    },
  });
  const decoder = new TextDecoder();

  const start = performance.now();
  for await (const bytes of await post(connection, "SendStreamingMessage", { data: { chunks } })) {
    parser.feed(decoder.decode(bytes, { stream: true }));
  }
  const ms = performance.now() - start;

  if (last?.result?.statusUpdate?.status.state !== "TASK_STATE_COMPLETED") throw unexpected("completion", last);
  if (text !== expected) throw unexpected(`the numbers below ${chunks}, in order and once each`, text);
  return { ms, events };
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
  for await (const bytes of await post(connection, "SendStreamingMessage", { data: { stamps: count } })) {
    parser.feed(bytes.toString());
    if (enough) return;
  }
  throw new Error("The stream ended before it had given what was waited for.");
}
