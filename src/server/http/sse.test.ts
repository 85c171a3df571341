import { once } from "node:events";
import { createServer, get } from "node:http";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { SseBody } from "./sse.ts";

const WAYS = {
  "Node's response": (body, response) => body.writeTo(response),
  "a web stream": (body, response) => pipeline(Readable.fromWeb(body.toWebStream()), response).catch(() => {}),
};

function failLater() {
  let fail;
  const waiting = new Promise((_, reject) => {
    fail = reject;
  });
  return { waiting, fail };
}

describe.each(Object.keys(WAYS))("events sent as %s", (way) => {
  async function open(events, error = ({ message }) => message) {
    const body = new SseBody(events, { headers: {}, heartbeat: 5, data: ({ update }) => update, error });
    const server = createServer((_, response) => WAYS[way](body, response));
    onTestFinished(() => server.close().closeAllConnections());
    await once(server.listen(0, "127.0.0.1"), "listening");
    const request = get(`http://127.0.0.1:${server.address().port}`);
    const [[, sending], [response]] = await Promise.all([once(server, "request"), once(request, "response")]);
    return { sending, response };
  }

  test("have heartbeats while they wait, and end with the error that cuts them short", async () => {
    const { waiting, fail } = failLater();
    const events = vi.fn(() => waiting).mockResolvedValueOnce([{ seq: 1, update: "é", final: false }]);
    const { response } = await open(events);
    let received = "";
    for await (const piece of response.setEncoding("utf8")) {
      received += piece;
      if (received.includes(": keep-alive")) fail(new Error("cut"));
    }
    expect(received).toMatch(/^id: 1\ndata: "é"\n\n(: keep-alive\n\n)+event: error\ndata: "cut"\n\n$/);
  });

  test("are read no faster than the caller takes them", async () => {
    const [pages, update] = [24, "x".repeat(1_000_000)];
    let seq = 0;
    const { sending, response } = await open(async () => [{ seq: ++seq, update, final: seq === pages }]);
    await expect.poll(() => sending.writableNeedDrain).toBe(true);
    expect(seq).toBeLessThan(pages);
    expect((await text(response)).match(/^id: /gm)).toHaveLength(pages);
  });

  test("stop their heartbeat when the caller goes, and report no error for that", async () => {
    const [started, cleared] = [vi.spyOn(globalThis, "setInterval"), vi.spyOn(globalThis, "clearInterval")];
    const { waiting, fail } = failLater();
    const [events, error] = [vi.fn(() => waiting), vi.fn()];
    const { response } = await open(events, error);
    const timer = started.mock.results[started.mock.calls.findIndex(([, ms]) => ms === 5)].value;
    response.destroy();
    await expect.poll(() => cleared.mock.calls.some(([one]) => one === timer)).toBe(true);
    fail(new Error("gone"));
    await waiting.catch(() => {});
    expect([events.mock.calls.length, error.mock.calls.length]).toEqual([1, 0]);
  });
});
