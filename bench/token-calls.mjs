/** Reads streams from plain sockets and parses them afterwards. An HTTP client would take much of the server's CPU. */
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { createParser } from "eventsource-parser";
import { saying, unexpected } from "./calls.mjs";
import { PATIENCE_MS } from "./load.mjs";
import { textOf } from "./words.mjs";

/** Time for the server to accept the connections before the clock starts. */
const ACCEPT_MS = 250;
const READ_BUFFER = Buffer.alloc(65_536);

function requestFor(host, work) {
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "SendStreamingMessage",
    params: saying({ data: work }),
  });
  const head = [
    "POST /rpc HTTP/1.1",
    `host: ${host}`,
    "connection: close",
    "content-type: application/json",
    "a2a-version: 1.0",
    `content-length: ${Buffer.byteLength(body)}`,
  ];
  return `${head.join("\r\n")}\r\n\r\n${body}`;
}

/**
 * Opens a connection for each work, and calls `use` with a function that sends them all. That function resolves to
 * each stream's reads and their times, for `checkTokens`.
 */
export async function withTokenStreams(url, works, use) {
  const { host, hostname, port } = new URL(url);
  const streams = works.map((work) => {
    const stream = { work, request: requestFor(host, work), reads: [], times: [] };
    const callback = (length) => {
      stream.reads.push(READ_BUFFER.toString("latin1", 0, length));
      stream.times.push(performance.now());
    };
    stream.socket = connect({ host: hostname, port, onread: { buffer: READ_BUFFER, callback } });
    stream.ended = once(stream.socket, "end");
    return stream;
  });
  const allEnded = Promise.all(streams.map(({ ended }) => ended));
  const timeout = setTimeout(() => {
    for (const { socket } of streams) socket.destroy(new Error("A stream of tokens did not end in time."));
  }, PATIENCE_MS);
  try {
    const connected = Promise.all(streams.map(({ socket }) => once(socket, "connect")));
    await Promise.race([allEnded, connected.then(() => delay(ACCEPT_MS))]);
    return await use(async () => {
      for (const { socket, request } of streams) socket.write(request);
      await allEnded;
      return streams;
    });
  } finally {
    clearTimeout(timeout);
    for (const { socket } of streams) socket.destroy();
  }
}

/** `response` has one character for each byte. */
function bodyOf(response) {
  let at = response.indexOf("\r\n\r\n") + 4;
  const head = response.slice(0, at);
  if (!head.startsWith("HTTP/1.1 200 ")) throw unexpected("the status 200", response);
  if (!/^transfer-encoding: chunked/im.test(head)) return response.slice(at);
  let body = "";
  for (;;) {
    const start = response.indexOf("\r\n", at) + 2;
    const size = start > at ? Number.parseInt(response.slice(at, start), 16) : Number.NaN;
    if (Number.isNaN(size)) throw unexpected("a whole response", response.slice(-400));
    if (size === 0) return body;
    body += response.slice(start, start + size);
    at = start + size + 2;
  }
}

/** A server may put several tokens into one event, but must give the whole text and complete. Returns the task's id. */
export function checkTokens({ work, reads }) {
  const body = Buffer.from(bodyOf(reads.join("")), "latin1").toString();
  let text = "";
  let last;
  const onEvent = ({ data }) => {
    last = JSON.parse(data);
    for (const part of last.result?.artifactUpdate?.artifact.parts ?? []) text += part.text;
  };
  createParser({ onEvent }).feed(body);
  const { taskId, status } = last?.result?.statusUpdate ?? {};
  if (status?.state !== "TASK_STATE_COMPLETED") throw unexpected("completion", last ?? body);
  if (text !== textOf(work)) throw unexpected(`the ${work.tokens} tokens of stream ${work.seed}`, text);
  return taskId;
}
