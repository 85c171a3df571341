import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { statusText } from "../delegation/support.ts";
import { userMessage } from "../support/rpc.ts";
import { agentOf, BYTES, fetched, sha256, withFiles } from "./support.ts";

/** It sends the start of a file, and then nothing. */
async function stalling() {
  const responses = new Set();
  const server = createServer((_, response) => {
    responses.add(response.on("close", () => responses.delete(response)));
    response.write(BYTES);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, open: () => responses.size };
}

test("a reference that has got out opens nothing for another caller", async () => {
  const teller = agentOf("Teller", async (task) => (await task.file("a.txt", Buffer.from("Ann's"))).url);
  const reader = agentOf("Reader", (task) =>
    task.step("read", async () => String((await task.download(task.input.text)).bytes)),
  );
  const { ann, as } = await withFiles([teller, reader]);
  const [{ text: reference }] = (await ann.send("go")).artifacts[1].parts;
  expect((await as("ann", "reader").send(reference)).artifacts[0].parts).toEqual([{ text: "Ann's" }]);
  expect(statusText(await as("bob", "reader").send(reference))).toContain("not in the store");
});

test("an approver and the operator get a link to a question's file", async () => {
  const pages = [];
  const run = async (task) => {
    const file = await task.file("contract.pdf", BYTES);
    await task.approve("sign", ["Sign this?", file], { notify: ({ url }) => pages.push(url) });
  };
  const { ann, call } = await withFiles(agentOf("Signer", run));
  const { id } = await ann.send("go");
  await expect.poll(() => pages).toHaveLength(1);
  const [page] = pages;
  const html = await (await fetch(page)).text();
  const url = new URL(/<a href="([^"]+)"/.exec(html)?.[1].replaceAll("&amp;", "&"), page);
  expect(JSON.stringify([html, await call("inbox"), await call(`tasks/${id}`)])).not.toContain("errand-file:");
  expect(sha256(await fetched({ url }))).toBe(sha256(BYTES));
});

test("a stream that is left unread is closed with its step or its reply", async () => {
  const { url, open } = await stalling();
  const streams = [];
  const peek = async (context, source) => streams.push((await context.open(source)).stream);
  const run = async (task) => {
    const file = await task.file("data.bin", BYTES);
    await task.step("peek", () => Promise.all([peek(task, url), peek(task, file)]));
    await task.ask("more", "More?");
  };
  const reply = async ({ text }, context) => (text === "reply" ? String(await peek(context, url)) : undefined);
  const { ann } = await withFiles(agentOf("Peeker", { run, reply }));
  for (const text of ["reply", "task"]) await ann.call("SendMessage", { message: userMessage(text) });
  await expect.poll(() => [open(), streams.map(({ destroyed }) => destroyed)]).toEqual([0, [true, true, true]]);
});

test.for(["a web stream", "a generator"])("a cancel stops a file from %s that has stalled", async (kind) => {
  const { url, open } = await stalling();
  async function* stalls() {
    yield BYTES;
    await new Promise(() => {});
  }
  const source = kind === "a generator" ? stalls : async () => (await fetch(url)).body;
  const { ann, kept } = await withFiles(agentOf("Stalled", (task) => task.file("data.bin", source)));
  const { id } = await ann.start("go");
  await expect.poll(kept).toEqual([1, 1]);
  await ann.call("CancelTask", { id });
  await expect.poll(async () => [open(), await kept()]).toEqual([0, [0, 0]]);
});
