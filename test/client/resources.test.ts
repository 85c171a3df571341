import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { ROOT, start } from "../support/process.ts";
import { serveForTest } from "../support/server.ts";
import { connected, failure, untilText } from "./support/clients.ts";
import { mockAgent, task } from "./support/mock.ts";
import { mockGrpc } from "./support/mock-grpc.ts";
import { clerk, ROUTES } from "./support/script.ts";

const endless = (call) => call.events({ task: task("WORKING", "North") });

describe.each([
  ["HTTP", mockAgent],
  ["gRPC", mockGrpc],
])("on %s", (_, mock) => {
  const allClosed = (calls) => expect.poll(() => calls.map(({ closed }) => closed)).toEqual([true]);

  test.each([
    ["following", (client) => client.stream("x")],
    ["a raw stream", (client) => client.subscribeToTask({ id: "t1" })],
  ])("leaving the loop over %s closes the stream, and cancels nothing", async (_, open) => {
    const { client, calls } = await mock(endless);
    for await (const _ of open(client)) break;
    await allClosed(calls);
  });

  test("stop closes a stream that nobody is reading", async () => {
    const { client, calls } = await mock(endless);
    const following = client.stream("x");
    await untilText(following);
    following.stop();
    await allClosed(calls);
  });

  test("a signal ends the wait with its reason", async () => {
    const { client, calls } = await mock(endless);
    const leave = new AbortController();
    const following = client.stream("x", { signal: leave.signal });
    await untilText(following);
    const result = failure(following.result());
    leave.abort("Enough");
    expect(await result).toBe("Enough");
    await allClosed(calls);
  });

  test("close ends what is under way, and refuses what comes after", async () => {
    const { client, calls } = await mock(() => {});
    const waiting = failure(client.getTask({ id: "t1" }));
    await expect.poll(() => calls.length).toBe(1);
    await client.close();
    expect([(await waiting).code, (await failure(client.send("x"))).code]).toEqual(["CLOSED", "CLOSED"]);
    await allClosed(calls);
  });
});

test("nothing is sent for a following that is stopped or cancelled before it is read", async () => {
  const { client, calls } = await mockAgent(endless);
  const stopped = client.stream("x");
  stopped.stop();
  expect((await failure(stopped.result())).code).toBe("STOPPED");
  expect((await failure(client.stream("x").cancel())).code).toBe("STOPPED");
  expect(calls).toEqual([]);
});

test("a cancel while the message is on its way waits for the task, and cancels that", async () => {
  const { url } = await serveForTest(clerk());
  const following = (await connected(url)).stream("stream");
  const result = following.result();
  expect([(await following.cancel()).state, (await result).state]).toEqual(["canceled", "canceled"]);
});

test("many calls at once, under one signal, raise no warning of a leak", async () => {
  const warnings = [];
  const warn = ({ message }) => warnings.push(message);
  process.on("warning", warn);
  onTestFinished(() => void process.off("warning", warn));
  const { client } = await mockAgent((call) => call.result(task("COMPLETED")));
  const { signal } = new AbortController();
  await Promise.all(Array.from({ length: 40 }, () => client.getTask({ id: "t1" }, { signal })));
  expect(warnings).toEqual([]);
});

test("clients that are idle, and not closed, let their process end", async () => {
  const { url } = await serveForTest(clerk());
  const program = `
    import { connect } from ${JSON.stringify(pathToFileURL(join(ROOT, "dist/client/node.js")))};
    for (const { options } of ${JSON.stringify(ROUTES)}) {
      const client = await connect(${JSON.stringify(url)}, options);
      console.log((await client.send("ask", { onInput: () => "Leeds", timeout: "1h" })).text);
      for await (const _ of client.stream("stream")) break;
    }`;
  const { exited } = start(process.execPath, ["--input-type=module", "--eval", program]);
  expect(await exited).toMatchObject({ code: 0, stdout: "To Leeds\n".repeat(4), stderr: "" });
});
