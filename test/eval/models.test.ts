import { connect } from "errand/client";
import { expect, onTestFinished, test } from "vitest";
import { API_KEY, modelServer } from "../support/models.ts";
import { serveProcess } from "../support/process.ts";
import { CHAIN, project } from "./project.ts";

const SECRET = "the-shops-own-secret";
const SHARED = `
import { z } from "zod";
const { OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey, SHOP_TOKEN, TONE = "brief", HINT = "Refunds" } = process.env;
const card = { name: "Support", description: "Refunds parcels" };
const instructions = \`Be \${TONE}. The shop's key is \${SHOP_TOKEN}.\`;
const schema = z.object({ amount: z.number() });
const pay = () => (process.env.BROKEN ? "Refused" : "Paid");`;
const AGENTS = {
  "ai-sdk": `${SHARED}
    import { createOpenAI } from "@ai-sdk/openai";
    import { tool } from "ai";
    import { fromAiSdk } from "errand/ai-sdk";
    export default fromAiSdk({ ...card, instructions, model: createOpenAI({ baseURL, apiKey })("gpt-5"),
      tools: { refund: tool({ description: HINT, inputSchema: schema, needsApproval: true, execute: pay }) } });`,
  "openai-agents": `${SHARED}
    import { Agent, OpenAIProvider, tool } from "@openai/agents";
    import { fromOpenAiAgent } from "errand/openai-agents";
    const tools = [tool({ name: "refund", description: HINT, parameters: schema, needsApproval: true, execute: pay })];
    export default fromOpenAiAgent(new Agent({ name: "Support", model: "gpt-5", instructions, tools }),
      { ...card, modelProvider: new OpenAIProvider({ baseURL, apiKey }) });`,
  langgraph: `${SHARED}
    import { tool } from "@langchain/core/tools";
    import { ChatOpenAI } from "@langchain/openai";
    import { fromLangGraph } from "errand/langgraph";
    import { createAgent, humanInTheLoopMiddleware } from "langchain";
    export default fromLangGraph(createAgent({ systemPrompt: instructions,
      model: new ChatOpenAI({ model: "gpt-5", apiKey, configuration: { baseURL } }),
      tools: [tool(pay, { name: "refund", description: HINT, schema })],
      middleware: [humanInTheLoopMiddleware({ interruptOn: { refund: true } })] }), card);`,
};
const CASES = `agent: agent.mjs
cases:
  - name: Refunds
    send: Broken vase
    script: [answer: yes]
    expect:
      text: [One moment., It is paid.]
      tools: { times: { refund: 1 } }
      maxCost: { tokens: 220 }
      checks: judge.mjs`;
const JUDGE = `export default ({ result, recorded }) =>
  recorded(result.text.slice(0, 23), async () => process.env.OPENAI_API_KEY === "${API_KEY}");`;

async function refundsOn(framework) {
  const models = await modelServer(({ results }) =>
    results.length === 0
      ? { text: ["One ", "moment."], calls: [["refund", { amount: 11 }]] }
      : { text: ["It is paid. ", SECRET.slice(0, 9), SECRET.slice(9)] },
  );
  const live = { ...models.env, SHOP_TOKEN: SECRET };
  const keyless = { ...live, OPENAI_API_KEY: "none", SHOP_TOKEN: "another-secret-in-ci" };
  return {
    models,
    live,
    keyless,
    ...project({ "agent.mjs": AGENTS[framework], "cases.yaml": CASES, "judge.mjs": JUDGE }),
  };
}

test("records model calls with no secret, and replays them with no key", async () => {
  const { models, live, keyless, run, read } = await refundsOn("langgraph");
  expect((await run(["--record"], live)).stdout).toContain("1 case: 1 passed.");
  expect(read("cases.recordings.json")).toContain("The shop's key is ***.");
  expect(read("cases.recordings.json")).toContain('"description": "Refunds"');
  expect(read("cases.recordings.json")).not.toMatch(new RegExp(`${API_KEY}|${SECRET.slice(9)}`));

  const { code, stdout } = await run(["--repeat", "2", "--concurrency", "2"], keyless);
  expect(stdout).toMatch(/Refunds +passed +2\/2 +\S+ +220 tokens/);
  expect(models.requests).toHaveLength(2);
  expect(code).toBe(0);
});

test("a changed prompt makes a recording stale, and a failed call does not replace it", async () => {
  const { models, live, keyless, run, read, write } = await refundsOn("ai-sdk");
  await run(["--record"], live);
  const recorded = read("cases.recordings.json");
  expect(recorded).not.toContain(SECRET.slice(9));

  const [stale, refused] = await Promise.all([
    run(["--save-baseline"], { ...live, TONE: "kind" }),
    run(["--record"], keyless),
  ]);
  expect(stale.stdout).toMatch(/cases.yaml:3: The recording is stale.* was "Be brief.*is now "Be kind.*--record/);
  expect(stale.stdout).toContain("The baseline was not saved");
  expect(refused.stdout).toContain("Not recorded: a call of gpt-5 failed");
  expect([stale.code, refused.code]).toEqual([1, 1]);
  expect(read("cases.recordings.json")).toBe(recorded);

  write("cases.yaml", `ignoreInPrompts: Be \\w+\n${CASES}`);
  expect((await run([], { ...keyless, TONE: "kind" })).code).toBe(0);
  expect(models.requests).toHaveLength(2);
});

const ADMIN_TOKEN = "the-token-of-the-tests-operator-1";

async function served(dir, env) {
  const args = ["--console-port", "0"];
  const server = await serveProcess("agent.mjs", dir, { args, env: { ...env, ERRAND_ADMIN_TOKEN: ADMIN_TOKEN } });
  const [, origin] = await server.printed(/console +(http:\/\/[^/\s]+)/i);
  const client = await connect(server.url);
  onTestFinished(() => client.close());
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  return { client, get: async (path) => (await fetch(`${origin}/api/tasks/${path}`, { headers })).text() };
}

test("a task that is saved as a case replays its model calls, and the read is audited", async () => {
  const { models, live, keyless, run, write, dir } = await refundsOn("openai-agents");
  const { client, get } = await served(dir, live);
  const { id } = await client.send("Broken vase");
  await client.send("yes", { taskId: id });
  const saved = await get(`${id}/case`);
  expect(saved).not.toContain(SECRET.slice(9));
  expect(await get(`${id}/audit`)).toContain("content-read");

  write("cases.yaml", saved.replace("state: completed", "text: [One moment., It is paid.]"));
  const env = { ...keyless, SHOP_TOKEN: SECRET };
  const [good, changed] = await Promise.all([
    run(["--agent", "agent.mjs"], env),
    run(["--agent", "agent.mjs"], { ...env, BROKEN: "1" }),
  ]);
  expect(good.stdout).toMatch(/passed +1\/1 +\S+ +220 tokens/);
  expect(changed.stdout).toContain("The recording is stale");
  expect(models.requests).toHaveLength(2);
});

test("a chain that failed is saved as a case, which fails on the bad code and passes on the good", async () => {
  const quick = CHAIN.replace(/"1[mh]"/g, "1").replace(/await task.waitFor.*/, "{ euros: 11 };");
  const { run, write, dir } = project({ "agent.mjs": quick });
  const { client, get } = await served(dir, { BROKEN: "1" });
  const { id } = await client.send("Broken vase");
  await client.send("Rome", { taskId: id });
  expect((await client.send("yes", { taskId: id })).state).toBe("failed");

  write("cases.yaml", await get(`${id}/case`));
  const [bad, good] = await Promise.all([
    run(["--agent", "agent.mjs"], { BROKEN: "1" }),
    run(["--agent", "agent.mjs"]),
  ]);
  expect(bad.stdout).toContain("The bank is down");
  expect([bad.code, good.code]).toEqual([1, 0]);
});

test("a recording still replays when a password of the user's message is masked in it", async () => {
  const models = await modelServer(({ results }) =>
    results.length === 0
      ? { calls: [["refund", { amount: 11, password: "correct horse" }]] }
      : { text: ["It is paid."] },
  );
  const { run, read } = project({
    "agent.mjs": AGENTS["ai-sdk"].replace("z.number()", "z.number(), password: z.string()"),
    "cases.yaml": `agent: agent.mjs
cases: [{ name: Refunds, send: Use correct horse to pay, script: [answer: yes], expect: { text: It is paid. } }]`,
  });
  expect((await run(["--record"], models.env)).stdout).toContain("1 case: 1 passed.");
  expect(read("cases.recordings.json")).not.toContain("horse");
  expect((await run(["--replay"], models.env)).stdout).toContain("1 case: 1 passed.");
});
