import { describe, expect, test } from "vitest";
import { connected } from "../client/support/clients.ts";
import { serveOfficial } from "../client/support/official.ts";
import { clerk, newScript, PUSHING } from "../client/support/script.ts";
import { listen } from "../client/support/sockets.ts";
import { TOKEN } from "../receiver/support.ts";
import { serveForTest } from "../support/server.ts";
import { begin, run } from "./calling/command.ts";

const [ANN, BOB] = ["a", "b"].map((letter) => letter.repeat(32));
const tokens = { ann: ANN, bob: BOB };
const asAnn = { env: { ERRAND_AUTH: `Bearer ${ANN}` } };
const NOWHERE = "http://127.0.0.1:1";

async function listening(args, options = {}) {
  const listener = begin(["listen", ...args, "--port", "0"], options);
  await listener.shows(/token/, "stderr");
  return { ...listener, hook: /notifications to (\S+)/.exec(listener.output.stderr)[1] };
}

describe("errand listen", () => {
  test("prints your tasks' notifications as text, refuses others, and ends well at Ctrl-C", async () => {
    const { url } = await serveForTest(clerk(), { ...PUSHING, tokens, push: { challenge: true } });
    const env = { ...asAnn.env, ERRAND_PUSH_TOKEN: TOKEN };
    const { hook, shows, child, exited } = await listening([url, "-v"], { env });
    const sent = await run(["send", url, "one\n\u001b[2J", "--async", "--push-url", hook, "-v"], { env });
    await shows(/completed/);

    const [ann, bob] = await Promise.all([ANN, BOB].map((token) => connected(url, { auth: `Bearer ${token}` })));
    await bob.send("two", { pushConfig: { url: hook, token: TOKEN } });
    await shows(/^unknown-task: /m, "stderr");
    await ann.send("three", { pushConfig: { url: hook, token: "another" } });
    await shows(/^wrong-token: /m, "stderr");

    child.kill("SIGINT");
    const { code, stdout, stderr } = await exited;
    const lines = ["submitted", "working", "artifact result: one \\u001b[2J", "completed"];
    expect([code, stdout]).toEqual([0, lines.map((line) => `${sent.stdout.trim()} ${line}\n`).join("")]);
    expect(stderr + sent.stderr).not.toContain(TOKEN);
  });

  test("with --task-id and --fetch, prints only that task, whole", async () => {
    const { url } = await serveForTest(clerk(), PUSHING);
    const agent = await connected(url);
    const { id } = await agent.send("ask");
    const { hook, shows, output } = await listening([url, "--task-id", id, "--fetch", "-o", "jsonl"]);
    await agent.send("other", { pushConfig: { url: hook } });
    await shows(/^unknown-task: /m, "stderr");
    // The same URL in another spelling.
    expect((await run(["send", url, "Leeds", "--task-id", id, "--push-url", hook.slice(0, -1)])).stdout).toBe(
      "To Leeds",
    );
    await shows(/COMPLETED.*\n/);
    const tasks = output.stdout.match(/.+\n/g).map((line) => JSON.parse(line).task);
    expect(new Set(tasks.map((task) => task.id))).toEqual(new Set([id]));
    expect(tasks.at(-1)).toEqual(await agent.getTask({ id }));
  });

  test("hears the official SDK only with --allow-unsigned and a token", async () => {
    const { url } = await serveOfficial(newScript(), { pushes: true });
    const refused = (flag) => ({ code: 2, stderr: expect.stringContaining(flag) });
    expect(await run(["listen", url, "--port", "0"])).toMatchObject(refused("--allow-unsigned"));
    expect(await run(["listen", url, "--port", "0", "--allow-unsigned"])).toMatchObject(refused("--push-token"));
    const { hook, shows } = await listening([url, "--allow-unsigned", "--push-token", TOKEN]);
    await (await connected(url)).send("one", { pushConfig: { url: hook, token: TOKEN } });
    await shows(/artifact result: one\n.* completed\n/);
  });
});

describe("errand push", () => {
  test("makes, shows, lists and deletes configs, and shows a secret only when asked", async () => {
    const { url } = await serveForTest(clerk(), PUSHING);
    const { id: task } = await (await connected(url)).send("ask");
    const secrets = ["--push-token", TOKEN, "--push-auth", "Bearer hush-hush"];
    const made = await run(["push", "create", url, task, `${url}/hook?key=hush`, ...secrets]);
    const id = made.stdout.trim();
    const [table, masked, plain] = await Promise.all([
      run(["push", "list", url, task]),
      run(["push", "list", url, task, "-o", "json", "--transport", "rest"]),
      run(["push", "get", url, task, id, "-o", "json", "--show-token"]),
    ]);
    expect(table.stdout.split("\n")[1].split(/ +/)).toEqual([id, `${url}/hook?key=***`, "***", "Bearer"]);
    expect(JSON.parse(masked.stdout)).toMatchObject({ configs: [{ id, token: "***" }] });
    expect(JSON.parse(plain.stdout)).toMatchObject({ id, taskId: task, token: TOKEN });
    expect(await run(["push", "delete", url, task, id])).toEqual({ code: 0, stdout: "", stderr: "" });
    expect(await run(["push", "get", url, task, id])).toMatchObject({ code: 1, stdout: "" });
  });

  test("lists the dead letters of the agent that is named, and has them delivered", async () => {
    const agents = [clerk(), clerk(newScript(), { name: "Second" })];
    const server = await serveForTest(agents, { ...PUSHING, tokens, push: { retries: 0 } });
    const url = `${server.url}/agents/second`;
    const answers = [];
    const hook = await listen((request, response) => {
      answers.push(answers.length === 0 ? 500 : 200);
      request.resume();
      response.writeHead(answers.at(-1)).end();
    });
    const agent = await connected(url, { auth: `Bearer ${ANN}` });
    const { id: taskId } = await agent.send("one", { pushConfig: { id: "p1", url: hook.url } });
    await expect.poll(() => server.logs.some(({ message }) => /given up/.test(message))).toBe(true);

    const [text, json, anonymous, unknown] = await Promise.all([
      run(["push", "dead", url], asAnn),
      run(["push", "dead", url, "-o", "json"], asAnn),
      run(["push", "dead", url]),
      run(["push", "retry", url, taskId, "p2"], asAnn),
    ]);
    expect(text.stdout).toMatch(new RegExp(`^TASK .*\n${taskId} +p1 +${hook.url} +4 .*HTTP 500`));
    expect(JSON.parse(json.stdout)).toMatchObject({ deadLetters: [{ taskId, id: "p1", pending: 4, attempts: 1 }] });
    expect(anonymous).toMatchObject({ code: 1, stderr: expect.stringContaining("--auth") });
    expect(unknown).toMatchObject({ code: 1, stderr: expect.stringContaining('no push config "p2"') });

    expect((await run(["push", "retry", url, taskId, "p1"], asAnn)).code).toBe(0);
    await expect.poll(() => answers).toEqual([500, 200, 200, 200, 200]);
    expect(await run(["push", "dead", url], asAnn)).toEqual({ code: 0, stdout: "", stderr: "No dead letters.\n" });
  });

  test("says so when the agent does not push", async () => {
    const { url } = await serveForTest(clerk(newScript(), { pushNotifications: false }), PUSHING);
    const [list, dead] = await Promise.all([run(["push", "list", url, "t1"]), run(["push", "dead", url])]);
    expect(list).toMatchObject({ code: 1, stderr: expect.stringContaining("not supported") });
    expect(dead).toMatchObject({ code: 1, stderr: expect.stringContaining("Only an Errand agent that pushes") });
  });
});

test.each([
  [`send ${NOWHERE} hi --push-token hush`, /needs the --push-url/],
  [`send ${NOWHERE} hi --push-url localhost:9997`, /must start with https:/],
  [`push create ${NOWHERE} t1 ${NOWHERE} --push-auth hush`, /must start with its scheme/],
  [`push create ${NOWHERE} t1 ${NOWHERE} --push-token hushé`, /token must be ASCII/],
  [`listen ${NOWHERE} -o json`, /Use -o jsonl/],
  [`listen ${NOWHERE} --host 0.0.0.0`, /--public-url/],
])("errand %s is a usage error", async (line, message) => {
  const { code, stderr } = await run(line.split(" "));
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(stderr).not.toContain("hush");
});
