import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { defineAgent } from "errand";
import { describe, expect, test } from "vitest";
import { CARD_RULES } from "../../src/card/lint/rules.ts";
import { PROBE_RULES } from "../../src/check/rules.ts";
import { DEMO_TOKEN } from "../../src/demo/agents.ts";
import { errand, listening, ROOT, tempDir } from "../support/process.ts";
import { rpc } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { AUTH, brokenAgent, listen, TIDES, TOKEN } from "./support.ts";

const SECRET = `sk-${"q7Zx".repeat(6)}`;
const FLAWED = {
  name: "Tides\u001b[2J\nerror: forged",
  description: `Call it with ${SECRET}`,
  version: "1.0.0",
  capabilities: { streaming: "True" },
  default_input_modes: ["text"],
  skills: [{ name: "Tides" }],
};
const run = (...args) => errand(args).exited;

function file(content) {
  const path = join(tempDir(), "card.json");
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  return path;
}

describe("card get", () => {
  test("shows the card, where it was found, and the places tried first", async () => {
    const { url } = await brokenAgent({ options: { tokens: { ada: TOKEN } } });
    const { code, stdout } = await run("card", "get", `${url}/bots/7`);
    expect(code).toBe(0);
    expect(stdout).toContain(
      `Found at      ${url}/.well-known/agent-card.json\nTried first   ${url}/bots/7/.well-known/agent-card.json: HTTP 404`,
    );
    expect(stdout).toMatch(
      /^Tides 1.0.0\n.*Schemes +bearer: HTTP Bearer.*Skill tides: Tides.*The card has no findings.\n$/s,
    );
  });

  test("shows a flawed card with its faults, but not its secret or its control characters", async () => {
    const { code, stdout } = await run("card", "get", file(FLAWED));
    expect(code).toBe(0);
    expect(stdout).toContain("Tides\\u001b[2J error: forged 1.0.0\n  Call it with ***\n");
    expect(stdout).toContain("error: snake-case-key (0.3 §5.5)\n  in default_input_modes\n");
    expect(stdout).not.toContain(SECRET);
  });

  test("-o json prints the card as it was published, and its faults on stderr", async () => {
    const { stdout, stderr } = await run("card", "get", file(FLAWED), "-o", "json");
    expect(JSON.parse(stdout)).toEqual(FLAWED);
    expect(stderr).toContain("leaked-secret");
    expect(stderr).not.toContain(SECRET);
  });

  test.each(["jsonrpc", "grpc"])("--extended asks the agent on %s", async (transport) => {
    const agent = defineAgent({ ...TIDES, extendedCard: { description: "Tells the spring tides too" } });
    const { url } = await serveForTest(agent, { tokens: { ada: TOKEN } });
    const { stdout } = await run("card", "get", url, "--extended", "--auth", AUTH, "--transport", transport);
    expect(stdout).toMatch(/Tells the spring tides too.*no findings/s);
  });

  test("--extended says so when there is none", async () => {
    const outcome = await run("card", "get", (await brokenAgent()).url, "--extended");
    expect(outcome).toMatchObject({ code: 1, stderr: expect.stringContaining("declares no extended card") });
  });

  test("refuses a file that is no card, with the cause", async () => {
    const outcome = await run("card", "get", file({ tides: [] }));
    expect(outcome).toMatchObject({ code: 4, stdout: "", stderr: expect.stringContaining("is not an Agent Card") });
  });
});

describe("check", () => {
  test("finds nothing in errand demo, and says what passed and what was skipped", async () => {
    const { url } = await listening(errand(["demo", "--port", "0", "--workbench-port", "0"], { cwd: tempDir() }));
    const { code, stdout } = await run("check", `${url}/agents/logistics`, "--auth", `Bearer ${DEMO_TOKEN}`, "--send");
    expect(stdout).toMatch(/\nGRPC 1.0 at .*\n {2}passed {3}version, auth, errors, .*cancel, agreement\n/);
    expect(stdout).toContain("  skipped  cors: name the origin of your web page with --origin\n");
    expect(stdout).toMatch(/\n\d+ passed, \d+ skipped, no findings.\n$/);
    expect(code).toBe(0);
  });

  test("exits 1 on an error, with each finding whole in JSON", async () => {
    const { code, stdout } = await run("check", file(FLAWED), "--offline", "-o", "json");
    const report = JSON.parse(stdout);
    expect([code, report.ok]).toEqual([1, false]);
    expect(Object.keys(report.findings[0])).toEqual(["severity", "rule", "where", "message", "section", "fix"]);
    expect(stdout).not.toContain(SECRET);
  });

  test("exits 0 on a warning", async () => {
    const { url } = await brokenAgent({ card: (card) => card.defaultInputModes.push("json") });
    const outcome = await run("check", url);
    expect(outcome).toMatchObject({ code: 0, stdout: expect.stringContaining('Fix: Write "application/json".') });
  });

  test("exits 3, 4 and 5 when there is no server, no card and no time", async () => {
    const [closed, page, mute] = [
      await listen(),
      await listen((_, response) => response.end("<p>Hello")),
      await listen(() => {}),
    ];
    await closed.close();
    const outcomes = await Promise.all([
      run("check", closed.url, "--retries", "0"),
      run("check", page.url),
      run("check", mute.url, "--timeout", "200ms"),
    ]);
    expect(outcomes.map(({ code }) => code)).toEqual([3, 4, 5]);
  });

  test.each([
    ["--offline", "--send"],
    ["--origin", "app.example"],
  ])("%s %s is a usage error", async (...flags) => {
    expect((await run("check", file(FLAWED), ...flags)).code).toBe(2);
  });

  test.skipIf(process.platform === "win32")("Ctrl-C cancels the probes' tasks", async () => {
    const { url } = await serveForTest(defineAgent(TIDES));
    const checking = errand(["check", url, "--send", "sleep", "--transport", "rest", "-v"]);
    await expect.poll(() => checking.output.stderr).toContain("statusUpdate");
    expect((await checking.kill("SIGINT")).code).toBe(130);
    const { tasks } = await rpc(url).call("ListTasks", {});
    expect(tasks.map(({ status }) => status.state)).toEqual(Array(2).fill("TASK_STATE_CANCELED"));
  });
});

test.each([["card", "get"], ["check"]])("the help of %s has an example", async (...command) => {
  expect((await run(...command, "--help")).stdout).toContain(`Examples:\n  errand ${command.join(" ")} `);
});

test("the manual lists every rule, with its severity", () => {
  const rows = readFileSync(join(ROOT, "docs/reference/check.md"), "utf8").matchAll(
    /^\| `([\w-]+)` +\| (error|warning|info)/gm,
  );
  const rules = Object.entries({ ...CARD_RULES, ...PROBE_RULES });
  expect([...rows].map(([, rule, severity]) => [rule, severity])).toEqual(
    rules.map(([rule, { severity }]) => [rule, severity]),
  );
});
