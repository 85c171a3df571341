import { expect, test } from "vitest";
import { chunk, mock, status, task } from "./agents.ts";
import { run } from "./command.ts";

const page = (code, type, body) => (response) => response.writeHead(code, { "content-type": type }).end(body);

/** Writes until the client hangs up, or far past its limit. */
const endless = (type, start) => (response) => {
  response.writeHead(200, { "content-type": type }).write(start);
  let left = 10_000;
  const more = (error) => !error && left-- > 0 && response.write("x".repeat(4096), more);
  more();
};

const cut = (response) =>
  response.writeHead(200, { "content-type": "application/json" }).write('{"jsonrpc":', () => response.destroy());

test.each([
  ["an HTML page with 502", page(502, "text/html", "<title>Bad Gateway</title>"), 3, /HTTP 502/],
  ["an HTML page with 200", page(200, "text/html", "<html><title>Sign in</title>"), 1, /HTML/],
  ["a wrong content type", page(200, "text/csv", "id,state"), 1, /text\/csv/],
  ["a cut body", cut, 3, /cut off before its end.*may have arrived.*errand task list/s],
  ["an endless body", endless("application/json", '"'), 1, /The response from .* over/],
  ["an oversize event", endless("text/event-stream", "data: "), 1, /An event from .* over/],
])("%s is an error that names it", async (_, respond, code, cause) => {
  const { url, requests } = await mock(({ response }) => void respond(response));
  const outcome = await run(["send", url, "hi", "--max-response-bytes", "100000"]);
  expect(outcome).toEqual({ code, stdout: "", stderr: expect.stringMatching(cause) });
  expect(outcome.stderr).toMatch(/^error: /);
  expect(requests).toHaveLength(1);
});

test.each([["send", "hi"], ["chat"]])("errand %s at a port where nobody listens exits 3", async (name, ...rest) => {
  const { url, close } = await mock(() => undefined);
  close();
  expect(await run([name, url, ...rest, "--retries", "0"], { input: "hi\n" })).toEqual({
    code: 3,
    stdout: "",
    stderr: expect.stringMatching(/^error: Cannot reach .*nothing is listening.*\n$/),
  });
});

test("a card with no interface to use exits 4", async () => {
  const { url } = await mock(() => undefined);
  const outcome = await run(["send", url, "hi", "--transport", "rest"]);
  expect(outcome).toEqual({ code: 4, stdout: "", stderr: expect.stringContaining("JSONRPC") });
});

test("a stream that closes early is followed to the task's true end", async () => {
  const artifacts = [{ artifactId: "a", parts: [{ text: "Northwind" }] }];
  const { url } = await mock(({ method }) => {
    if (method === "SendStreamingMessage") return [task("WORKING"), chunk("a", "North")];
    if (method === "GetTask") return task("FAILED", { artifacts }, "Storm").task;
    return { error: { code: -32004, message: "It has ended" } };
  });
  expect(await run(["send", url, "hi", "--stream"])).toEqual({
    code: 6,
    stdout: "Northwind",
    stderr: "The task t1 failed: Storm\n",
  });
});

test("an agent that goes away for good exits 3 with the task's id", async () => {
  const { url, close } = await mock(({ method }) =>
    method === "SendStreamingMessage" ? [task("WORKING"), status("WORKING")] : close(),
  );
  const { code, stdout, stderr } = await run(["send", url, "hi", "--patience", "1ms"]);
  expect([code, stdout]).toEqual([3, ""]);
  expect(stderr).toContain(`The task t1 was not canceled. To pick it up:\n  errand task watch ${url} t1\n`);
});

test("a timeout exits 5 with the task's id, and cancels nothing", async () => {
  const { url, requests } = await mock(({ emit }) => emit(task("WORKING")));
  expect(await run(["send", url, "hi", "--timeout", "3s"])).toEqual({
    code: 5,
    stdout: "",
    stderr: `error: Gave up after 3s (--timeout).\nThe task t1 was not canceled. To pick it up:\n  errand task watch ${url} t1\n`,
  });
  expect(requests.map(({ method }) => method)).toEqual(["SendStreamingMessage"]);
});
