import { existsSync } from "node:fs";
import { join } from "node:path";
import { connect } from "errand/client";
import { expect, test } from "vitest";
import { serveProcess } from "../support/process.ts";
import { CHAIN, project } from "./project.ts";

const SCRIPT = `
    send: Broken vase
    script:
      - expect: { state: input-required, status: Which city? }
      - answer: Rome
      - event: scanned
        data: { euros: 11 }`;

test("runs a chain on a virtual clock, with answers, events and every kind of expectation", async () => {
  const { run } = project({
    "agent.mjs": CHAIN,
    "checks.ts":
      "export const has = ({ sent, options }: { sent: string[]; options: string }) => sent.includes(options);",
    "cases.yaml": `
agent: agent.mjs
cases:
  - name: Pays${SCRIPT}
      - { answer: yes, to: refund }
      - send: echo Thanks
      - expect: { text: { equals: Thanks } }
    expect: { steps: { times: { pay: 1 } } }
  - name: Has it all${SCRIPT}
      - answer: yes
    expect:
      state: completed
      text: { matches: (?i)^paid \\d+, notContains: sorry }
      data: { contains: { city: Rome }, schema: { type: object, required: [euros] } }
      questions: [Which city, { name: refund, contains: 11 euros }]
      maxCost: { USD: 0.02 }
      maxTime: 1m
      steps: { inOrder: [logistics/look up, support/pay], not: logistics/pay }
      children: [logistics, trace]
      checks: { use: checks.ts#has, with: Rome }
  - name: Lapses${SCRIPT}
      - expect: { status: Refund }
      - wait: 3h
    expect: { state: failed, steps: { not: pay } }
  - name: Signs in
    send: token
    script: [{ credential: a-test-token }]
    expect: { text: 12 characters }
  - name: Cancels
    send: Broken vase
    script: [{ cancel: By mistake }]
    expect: { state: canceled }`,
  });
  const { code, stdout, stderr } = await run(["--concurrency", "2"]);
  expect(stdout).toContain("5 cases: 5 passed.");
  expect(stdout).toMatch(/Has it all +passed +1\/1 +\S+ +0.02 USD/);
  expect(stderr).toContain("[5/5] pass");
  expect(code).toBe(0);
});

test("says on which line each expectation failed, and goes on after a crash and a hang", async () => {
  const { run } = project({
    "agent.mjs": CHAIN,
    "checks.mjs": `export default () => "Too rude"; export function silent() {}`,
    "cases.yaml": `agent: agent.mjs
cases:
  - name: Wrong${SCRIPT}
      - answer: yes
    expect:
      state: rejected
      text: Paid 12
      data: { schema: { type: object, properties: { euros: { type: string } } } }
      questions: []
      maxCost: { USD: 0.01, usd: 5 }
      steps: { inOrder: [pay, look up], not: pay }
      children: billing
  - { name: Crash, send: crash, expect: { text: { notContains: sorry } } }
  - { name: Hang, send: hang, timeout: 200ms, expect: { state: completed } }
  - { name: No question, send: echo a, script: [answer: yes], expect: { state: completed } }
  - { name: No wait, send: echo a, script: [event: paid], expect: { state: completed } }
  - { name: Checks, send: echo a, expect: { maxTime: 1m, artifacts: { pdf: {} }, checks: [checks.mjs, "checks.mjs#silent"] } }
  - { name: Stray, send: stray, expect: { state: completed } }`,
  });
  const { code, stdout } = await run();
  for (const line of [
    "12: The state is completed, not rejected.",
    '13: The text should contain "Paid 12", but is "Paid 11 euros".',
    "14: The data should fit the schema (data.euros must be string)",
    "15: The number of questions is 2, not 0",
    "16: It cost 0.02 USD, which is over 0.01.",
    "16: The agent reports no cost in usd",
    '17: The step "pay" ran, but must not.',
    "17: The order should be",
    '18: The child "billing" did not run. These ran: ["support/logistics"].',
    "19: The state is failed",
    "19: The agent logged TypeError: No such order (at ",
    "20: The run did not end within 200ms.",
    "21: There is no question to answer.",
    '22: No task waits for the event "paid".',
    '23: There is no artifact "pdf".',
    "23: The check checks.mjs failed: Too rude",
    "23: The check checks.mjs#silent must return true",
    "24: The agent logged Error: Stray",
  ])
    expect(stdout).toContain(`cases.yaml:${line}`);
  expect(stdout).toContain("7 cases: 7 failed.");
  expect(code).toBe(1);
});

test("an earlier crash and a task that is left open fail a case that does not expect them", async () => {
  const { run } = project({
    "agent.mjs": CHAIN,
    "cases.yaml": `agent: agent.mjs
cases:
  - { name: Earlier crash, send: crash, script: [send: echo a], expect: { text: a } }
  - { name: Open at a check, send: vase, script: [expect: { steps: { not: pay } }] }
  - { name: Open after it, send: vase, script: [expect: { status: city }, answer: Rome, { event: scanned, data: {} }] }
  - { name: Meant crash, send: crash, script: [expect: { state: failed }, send: echo a], expect: { text: a } }
  - { name: Meant open, send: vase, script: [expect: { status: city }] }`,
  });
  const { stdout } = await run();
  for (const line of [
    "3: The task before this message has failed",
    "4: The task has not ended",
    "5: The task has not ended",
  ])
    expect(stdout).toContain(`cases.yaml:${line}`);
  expect(stdout).toMatch(/Meant crash +passed.*\nMeant open +passed/);
});

test("a rule about questions does not pass a task that is stuck at work", async () => {
  const { run } = project({
    // Its step has another name on the replay after the answer, so the task is held.
    "agent.mjs": `let runs = 0;
    export default { name: "Shop", description: "Sells", async run(task) {
      await task.step("look " + runs++, () => 1);
      await task.ask("city", "Which city?");
    } }`,
    "cases.yaml": `agent: agent.mjs
cases:
  - { name: Stuck, send: vase, script: [answer: Rome], expect: { questions: [city] } }
  - { name: Still asking, send: vase, expect: { questions: [city] } }`,
  });
  const { code, stdout } = await run();
  expect(stdout).toContain("cases.yaml:3: The task has not ended. Go on in the script, or expect state: working.");
  expect(stdout).toMatch(/Stuck +FAILED.*\nStill asking +passed/);
  expect(code).toBe(1);
});

test("a credential that an agent repeats is masked in the report, whichever flag gave it", async () => {
  const [key, session] = ["walnut".padEnd(32, "-"), "hazelnut-hazelnut"];
  const { run, read, dir } = project({
    "agent.mjs": `export default { name: "Parrot", description: "Repeats", reply: () => "${key} and ${session}" }`,
    "cases.yaml": "cases: [{ name: Leaks, send: Hi, expect: { text: Hello } }]",
  });
  const { url } = await serveProcess("agent.mjs", dir, { env: { ERRAND_API_KEYS: `ann:${key}` } });
  const { stdout } = await run(["--agent", url, "--api-key", key, "-H", `X-Token: ${session}`, "--junit", "junit.xml"]);
  expect(stdout).toContain('but is "*** and ***"');
  expect(read("junit.xml")).not.toMatch(/walnut|hazelnut/);
});

test("a failure that the baseline has is no regression, and a lower pass rate is", async () => {
  const cases = (text) => `
agent: agent.mjs
repeat: 4
cases:
  - { name: Tolerant, send: flaky, passRate: 75%, expect: { text: good } }
  - { name: Strict, send: flaky, expect: { text: ${text} } }`;
  const { run, read, write } = project({ "agent.mjs": CHAIN, "cases.yaml": cases("good") });
  const saved = await run(["--save-baseline"]);
  expect(saved.stdout).toMatch(/Tolerant +passed +3\/4.*\nStrict +FAILED +3\/4/);
  expect(saved.code).toBe(0);

  const same = await run(["--junit", "out/junit.xml"]);
  expect(same.stdout).toMatch(/Strict +known failure +3\/4/);
  expect(read("out/junit.xml")).toContain('tests="2" failures="0" errors="0" skipped="1"');
  expect(same.code).toBe(0);

  write("cases.yaml", cases("bad"));
  const worse = await run(["--only", "strict"]);
  expect(worse.stdout).toMatch(/Strict +REGRESSED +1\/4 .* 3\/4/);
  expect(worse.code).toBe(1);
});

test("what agents and users wrote stays text on the terminal and in JUnit", async () => {
  const text = String.raw`\e[2J</failure>]]><a b=\"&\">\0\uFFFF\u202e\nforged  passed`;
  const { run, read } = project({
    "agent.mjs": CHAIN,
    "checks.mjs": "export default ({ result }) => result.text;",
    "cases.yaml": `{ agent: agent.mjs, cases: [{ name: "${text}", send: "echo ${text}", expect: { checks: checks.mjs } }] }`,
  });
  const { stdout, stderr } = await run(["--junit", "junit.xml"]);
  const xml = read("junit.xml");
  expect(stdout + stderr + xml).not.toMatch(/[^\P{Cc}\n]|\u202e|^forged/mu);
  expect(xml).not.toMatch(/\uffff|&(?!#\d+;)/);
  expect(xml.match(/<\/?\w+/g).join("")).toBe(
    "<testsuites<testsuite<testcase<failure</failure</testcase</testsuite</testsuites",
  );
});

test("runs cases against a URL, and cancels what it leaves open", async () => {
  const { run, write, dir } = project({
    "agent.mjs": `
      export default { name: "Greeter", description: "Greets", async run(task) {
        const { text } = await task.ask("name", "Who?");
        await task.cost({ tokens: 7 });
        return "Hello, " + text;
      } }`,
    "cases.yaml": `
cases:
  - name: Greets
    send: Hi
    script: [answer: Ann]
    expect: { text: "Hello, Ann", questions: [Who?], maxCost: { tokens: 7 } }
  - { name: Asks, send: Hi, expect: { state: input-required } }`,
  });
  const server = await serveProcess("agent.mjs", dir);
  const { code, stdout } = await run(["--agent", server.url]);
  expect(stdout).toContain("2 cases: 2 passed.");
  expect(code).toBe(0);
  const client = await connect(server.url);
  const { tasks } = await client.listTasks().finally(() => client.close());
  expect(tasks.map(({ status }) => status.state).sort()).toEqual(["TASK_STATE_CANCELED", "TASK_STATE_COMPLETED"]);

  write("cases.yaml", "cases:\n  - name: A\n    send: Hi\n    expect:\n      steps: pay");
  const refused = await run(["--agent", server.url]);
  expect(refused.stderr).toContain("cases.yaml:5: cases[0].expect.steps needs a local agent");
  expect(refused.code).toBe(2);
});

test("a mistake in the last case runs nothing", async () => {
  const { run, dir } = project({
    "agent.mjs": CHAIN,
    "cases.yaml": `agent: agent.mjs
cases:
  - { name: A, send: echo a, expect: { text: a } }
  - { name: B, send: echo a, expect: { checks: missing.ts } }`,
  });
  const { code, stderr } = await run();
  expect(stderr).toContain("cases.yaml:4: cases[1].expect.checks[0] cannot be used. There is no file");
  expect(existsSync(join(dir, "ran.txt"))).toBe(false);
  expect(code).toBe(2);
});
