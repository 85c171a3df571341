import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { calculator } from "../../src/demo/calculator.ts";
import { ADMIN, bearer } from "../operator/support.ts";
import { rpc } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { agentOf } from "../trust/support.ts";
import { example } from "./examples.ts";
import { requiresPrograms, swapped, terminal } from "./operating.ts";

// An example may start several processes, which a busy machine makes many times slower.
vi.setConfig({ testTimeout: 180_000 });

beforeEach((context) => requiresPrograms(context, "bash"));

const SHOP = `import { appendFileSync, existsSync } from "node:fs";
export default {
  name: "Refunds",
  description: "Pays once the bank is up",
  async run(task) {
    await task.step("price", () => appendFileSync("effects", "price "));
    await task.step("pay", () => {
      if (!existsSync("bank-is-up")) throw new Error("The bank is down");
      appendFileSync("effects", "pay ");
    }, { retries: 0 });
  },
};`;

test("a failure is found by its cause, resumed, and run again from a step", async (context) => {
  requiresPrograms(context, "openssl");
  const shell = terminal({ files: { "agent.ts": SHOP } });
  const effects = () => readFileSync(join(shell.cwd, "effects"), "utf8");
  const { url, consoleUrl } = await shell.serve(example("docs/guides/debug-a-failure.md", "--console-port"));
  const caller = rpc(url);
  await caller.send("Refund me");

  const swaps = { "http://127.0.0.1:9996": consoleUrl };
  const failures = await shell.run(example("docs/guides/debug-a-failure.md", "admin failures"), swaps);
  expect(failures).toContain("The bank is down");
  writeFileSync(join(shell.cwd, "bank-is-up"), "");
  const [cause] = /\b[\da-f]{16}\b/.exec(failures);
  await shell.run(example("docs/guides/debug-a-failure.md", "admin resume"), { "3f2a9c0d1e4b5a67": cause });
  const completed = async () => (await caller.call("ListTasks", { status: "TASK_STATE_COMPLETED" })).tasks;
  await expect.poll(completed).toHaveLength(1);
  expect(effects()).toBe("price pay ");

  const [{ id: $ID }] = await completed();
  const plan = await shell.run(example("docs/guides/debug-a-failure.md", "prints a code"), { $ID });
  const [, $CODE] = /--confirm (\S+)/.exec(plan);
  await shell.run(example("docs/guides/debug-a-failure.md", "--confirm"), { $ID, $CODE });
  await expect.poll(effects).toBe("price pay pay ");
});

test("curl lists, counts and erases through the operator API", async (context) => {
  requiresPrograms(context, "curl");
  const failing = agentOf({ name: "Refunds", run: () => Promise.reject(new Error("The bank is down")) });
  const token = "ann".padEnd(32, "-");
  const server = await serveForTest(failing, { tokens: { ann: token }, consolePort: 0, adminToken: ADMIN });
  const ann = rpc(server.url, bearer(token));
  const { id } = await ann.send("Refund me");
  const shell = terminal({ env: { ERRAND_ADMIN_TOKEN: ADMIN }, swaps: { "http://127.0.0.1:9996": server.consoleUrl } });
  const answerTo = async (command) => JSON.parse(await shell.run(command));

  expect((await answerTo(example("docs/reference/operator-api.md", "state=failed"))).tasks).toMatchObject([{ id }]);
  expect(await answerTo(example("docs/reference/operator-api.md", "/api/bulk"))).toEqual({ matched: 1 });
  await answerTo(example("docs/reference/operator-api.md", "/api/erase"));
  await expect(ann.get(id)).rejects.toMatchObject({ code: -32001 });
});

async function inspecting() {
  const TOKEN = "inspector".padEnd(32, "-");
  const agent = agentOf({
    name: "Greeter",
    skills: [{ id: "greet", description: "Greets", examples: ["Hi"] }],
    run: () => "Hello",
  });
  const server = await serveForTest(agent, { tokens: { ann: TOKEN }, grpcPort: false, a2aVersions: ["1.0"] });
  const sent = async () => (await rpc(server.url, bearer(TOKEN)).call("ListTasks", {})).totalSize;
  return { sent, ...terminal({ env: { TOKEN }, swaps: { "https://agent.example.com": server.url } }) };
}

test("an agent's card is shown, and the agent is probed with real messages", async () => {
  const { run, sent } = await inspecting();
  expect(await run(example("docs/guides/inspect-an-agent.md", "errand check"))).toContain("Greeter");
  expect(await sent()).toBe(4);
});

test("an agent's contract is imported, run and published", async () => {
  const { run, sent, cwd } = await inspecting();
  await run(example("docs/guides/inspect-an-agent.md", "spec import"));
  expect(await sent()).toBeGreaterThan(0);
  expect(readFileSync(join(cwd, "site/llms.txt"), "utf8")).toContain("Greeter");
});

test("the workbench prints a link that opens it", async () => {
  const workbench = terminal().launch(
    `${example("docs/guides/inspect-an-agent.md", "errand workbench").trim()} --port 0`,
  );
  const [link] = await workbench.printed(/http:\/\/127\.0\.0\.1:\d+\S*(?=\s)/);
  expect(await (await fetch(link)).text()).toContain("<title>");
});

test("the reference's OpenAPI document passes against the calculator", async () => {
  const { url } = await serveForTest(calculator);
  const document = swapped(example("docs/reference/openapi.md", "x-protocol"), { "http://127.0.0.1:9999": url });
  expect(await terminal({ files: { "api.yaml": document } }).run("errand spec run api.yaml")).toContain("1 passed");
});
