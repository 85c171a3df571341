/** What comes in and goes out: `download` and `scan`. */
import { Rejected } from "errand";
import { describe, expect, test, vi } from "vitest";
import { refusal, serveOn } from "../bindings/support/callers.ts";
import { MODES, underTest } from "../support/agent.ts";
import { agentOf, LOOPBACK, listen } from "./support.ts";

describe("download", () => {
  const reader =
    (options = {}) =>
    (task) =>
      task.step("read", async () => {
        const { bytes, mediaType } = await task.download(task.input.files[0], options);
        return `${mediaType}: ${bytes}`;
      });
  const files = async () => {
    const asked = vi.fn((request, response) =>
      response.writeHead(request.url === "/a" ? 200 : 404, { "content-type": "text/csv" }).end("1,2"),
    );
    return { ...(await listen(asked)), asked };
  };
  const codeOf = ({ task }) => task.status.message.metadata.code;

  test("gives the bytes of a url part and of a raw one, under the same limits", async () => {
    const { url } = await files();
    for (const part of [{ url: `${url}/a` }, { raw: btoa("1,2"), mediaType: "text/csv" }]) {
      expect((await underTest(reader({ mediaTypes: ["text/*"] }), LOOPBACK).send(part)).text).toBe("text/csv: 1,2");
      for (const limit of [{ maxBytes: 2 }, { mediaTypes: ["image/*"] }]) {
        expect(codeOf(await underTest(reader(limit), LOOPBACK).send(part))).toBe("OUTBOUND_REFUSED");
      }
    }
    expect(codeOf(await underTest(reader(), LOOPBACK).send({ url: `${url}/b` }))).toBe("OUTBOUND_FAILED");
  });

  test("goes through the guard, from reply too, and only from inside a step", async () => {
    const { url, asked } = await files();
    const reply = async (input, context) => String((await context.download(input.files[0].url)).bytes);
    for (const agent of [underTest(reader()), underTest({ reply })]) {
      expect(codeOf(await agent.send({ url: `${url}/a` }))).toBe("OUTBOUND_REFUSED");
    }
    const outside = await underTest((task) => task.download(`${url}/a`), LOOPBACK).send("go");
    expect(outside.task.status.message.parts[0].text).toMatch(/outside a step/);
    expect(asked).not.toHaveBeenCalled();
    expect((await underTest({ reply }, LOOPBACK).send({ url: `${url}/a` })).text).toBe("1,2");
  });

  test("is shown to scan", async () => {
    const { url } = await files();
    const scan = ([part]) => (part.raw ? { ...part, raw: btoa("clean") } : undefined);
    expect((await underTest(reader(), { ...LOOPBACK, scan }).send({ url: `${url}/a` })).text).toBe("text/csv: clean");
  });
});

describe("scan", () => {
  const censor = async (parts, { direction }) => {
    if (parts.some(({ text }) => text?.includes("virus"))) throw new Rejected("No viruses.");
    return parts.map((part) => ({ ...part, text: part.text.replaceAll(direction, "***") }));
  };

  test.each(MODES)("sees every message in and everything out, once, %s", async (_, mode) => {
    const scan = vi.fn(censor);
    const run = async (task) => {
      await task.artifact("whole", "whole outgoing");
      await task.artifact("streamed", () => ["chunk outgoing"]);
      await task.progress("progress outgoing");
      await task.progress("virus");
      const escalate = { after: "1h", message: "reminder outgoing" };
      const { text } = await task.ask("q", "question outgoing", { escalate });
      return `${task.input.text}, ${text}, outgoing`;
    };
    const agent = underTest(
      { run, reply: ({ text }) => (text === "hi" ? "reply outgoing" : undefined) },
      { ...mode, scan },
    );
    expect((await agent.send("hi")).text).toBe("reply ***");
    const task = await agent.send("first incoming");
    await agent.advance("1h");
    const done = await agent.answer(task, "answer incoming");
    expect(done.task.artifacts.at(-1).parts).toEqual([{ text: "first ***, answer ***, ***" }]);
    const all = JSON.stringify([await agent.events(task), done.task]);
    expect(all).not.toMatch(/incoming|outgoing|virus/);
    for (const kind of ["whole", "chunk", "progress", "question", "reminder"]) expect(all).toContain(`${kind} ***`);
    expect(scan.mock.calls.filter(([[{ text }]]) => text === "whole outgoing")).toEqual([
      [
        expect.anything(),
        {
          direction: "outgoing",
          open: expect.any(Function),
          agent: "test",
          caller: expect.anything(),
          taskId: task.id,
        },
      ],
    ]);
  });

  test("refuses a message with nothing stored, and rejects a task whose output it refuses", async () => {
    const { send, list } = await serveOn(
      "JSONRPC",
      agentOf(() => "virus"),
      { scan: censor },
    );
    expect(await refusal(send("virus"))).toMatchObject({
      code: "INVALID_PARAMS",
      message: expect.stringContaining("No viruses."),
    });
    expect((await list()).totalSize).toBe(0);
    const task = await send("go");
    expect([task.status.state, task.artifacts]).toEqual(["TASK_STATE_REJECTED", undefined]);
  });

  test("lets nothing through when it fails", async () => {
    const { send, list } = await serveOn(
      "JSONRPC",
      agentOf(() => "done"),
      { scan: () => Promise.reject(new Error("down")) },
    );
    expect((await refusal(send("go"))).code).toBe("INTERNAL_ERROR");
    expect((await list()).totalSize).toBe(0);
  });
});
