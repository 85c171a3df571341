import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { connect } from "../../src/client/node.ts";
import { operated } from "../operator/support.ts";
import { project } from "./project.ts";

const SECRET = `sk-${"a1".repeat(16)}`;
const AGENTS = `
export default [
  { name: "Desk", description: "Books", steerable: true, async run(task) {
    const read = async () => (await task.messages()).map(({ text }) => text).join("+");
    const early = await read();
    const files = [];
    for (const part of task.input.files) {
      const { bytes } = await task.step("read", () => task.download(part));
      files.push((part.url ? "stored " : "inline ") + Buffer.from(bytes).toString(part.filename.endsWith("txt") ? "utf8" : "hex").slice(0, 12));
    }
    if (task.input.text === "files") return files.join();
    if (task.input.text === "quick") return early + "|" + (await read());
    if (task.input.text === "scoped") return (await task.approve("pay", "Pay?", { scope: "boss" })).by + " " + (await task.ask("why", "Why?", { scope: "audit" })).text + " " + (await task.requireAuth("bank", "Sign in").catch(() => "declined"));
    await task.step("slow", () => globalThis.slowStep?.());
    const late = await read();
    const { text } = await task.delegate("find", "hotels", "go", { onInput: ({ name }) => (name === "stars" ? "4" : undefined) });
    await task.step("book", () => {});
    return [early, late, text, await read()].join("|");
  } },
  { name: "Hotels", description: "Finds", async run(task) {
    return (await task.ask("stars", "How many?")).text + " in " + (await task.ask("city", "Where?")).text;
  } },
];`;

async function served(options = {}) {
  const folder = project({ "agent.mjs": AGENTS });
  const { default: agents } = await import(pathToFileURL(join(folder.dir, "agent.mjs")).href);
  const server = await operated(agents, options);
  const saved = async (id) => (await server.request(`tasks/${id}/case`)).text();
  const replays = async (yaml, text) => {
    folder.write("cases.yaml", yaml.replace("state: completed", `text: { equals: ${JSON.stringify(text)} }`));
    const { stdout, stderr } = await folder.run(["--agent", "agent.mjs"]);
    expect(stdout + stderr).toContain("1 case: 1 passed");
  };
  return { ...folder, ...server, ann: server.as("ann", "desk"), saved, replays };
}

test("a saved case has the corrections where they were read, and only the answers that people gave", async (context) => {
  const { ann, saved, replays, until, call } = await served();
  let release;
  globalThis.slowStep = () =>
    new Promise((resolve) => {
      release = resolve;
    });
  context.onTestFinished(() => delete globalThis.slowStep);
  const { id } = await ann.start("go");
  await expect.poll(() => release).toBeDefined();
  for (const text of ["Two nights", "No breakfast"]) await ann.start(text, { taskId: id });
  release();
  await until(id, "INPUT_REQUIRED");
  await ann.start("With a view", { taskId: id, metadata: { correction: true } });
  await ann.send("Rome", { taskId: id });
  await until(id, "COMPLETED");
  const yaml = await saved(id);
  const script = [
    { correct: "Two nights", read: 2 },
    { correct: "No breakfast", read: 2 },
    { answer: "Rome", to: "city" },
    { correct: "With a view", read: 3 },
  ];
  expect(parse(yaml).cases[0].script).toEqual(script);
  await replays(yaml, "|Two nights+No breakfast|4 in Rome|With a view");

  // A task that has only the result of its child still has that child's answers.
  const { confirm } = await call(`tasks/${id}/rerun`, { step: "book", dryRun: true });
  const { task } = await call(`tasks/${id}/rerun`, { step: "book", confirm });
  await until(task.id, "COMPLETED");
  expect(parse(await saved(task.id)).cases[0].script).toEqual(script);
});

test("a saved case has its files, with no secret, and names one that is too large", async () => {
  const { server, saved, replays, run, write } = await served();
  const client = await connect(`${server.url}/agents/desk`, { auth: `Bearer ${"ann".padEnd(32, "x")}` });
  const image = Buffer.from([255, 0, 254]);
  const parts = [
    await client.upload(Buffer.from(`Key ${SECRET}`), { filename: "notes.txt" }),
    await client.upload(image, { filename: "photo.png" }),
    { raw: Buffer.from(`Or ${SECRET}`).toString("base64"), filename: "inline.txt" },
    await client.upload(Buffer.alloc(9 * 2 ** 20, "x"), { filename: "large.txt" }),
  ];
  const { id } = await client.send(["files", ...parts]);
  await client.close();
  const yaml = await saved(id);
  expect(yaml).not.toContain("errand-file:");
  write("cases.yaml", yaml);
  expect((await run(["--agent", "agent.mjs"])).stderr).toMatch(/cases.yaml:\d+: .*large.txt, but it does not exist/);
  write("large.txt", "xxx");
  await replays(yaml, "stored Key ***,stored ff00fe,inline Or ***,stored xxx");
});

test("a saved case can give the answers that an operator gave without their scope", async () => {
  const { ann, call, saved, replays, until } = await served();
  const { id } = await ann.send("scoped");
  for (const [name, text] of Object.entries({ pay: "yes", why: "Broken", bank: "no" })) {
    await expect.poll(async () => (await call(`tasks/${id}`)).questions[0]?.name).toBe(name);
    await call(`tasks/${id}/answer`, { questionId: (await call(`tasks/${id}`)).questions[0].id, text });
  }
  await until(id, "COMPLETED");
  await replays(await saved(id), "operator:Zoë Broken declined");
});

test("a server that hides content saves no case, and audits no read", async () => {
  const { ann, request, audit } = await served({ hideContent: true });
  const { id } = await ann.send("quick");
  const response = await request(`tasks/${id}/case`);
  expect([response.status, (await response.json()).error.message]).toEqual([
    403,
    expect.stringMatching(/hides content/),
  ]);
  expect((await audit(id)).map(({ event }) => event)).toEqual(["accepted", "ended"]);
});

test("a written case can attach a file and correct its task, and does not pass halfway", async () => {
  const { run } = project({
    "agent.mjs": AGENTS,
    "notes.txt": "Hello",
    "cases.yaml": `agent: agent.mjs
cases:
  - name: File
    send: [files, { file: notes.txt }]
    expect: { text: { equals: inline Hello } }
  - name: At once
    send: quick
    script: [correct: Paris]
    expect: { text: { equals: Paris| } }
  - name: While it asks
    send: go
    script: [expect: { state: input-required }, correct: Paris, answer: Rome]
    expect: { text: { equals: "||4 in Rome|Paris" } }
  - name: Never read
    send: quick
    script: [{ correct: Paris, read: 3 }]
    expect: { state: completed }
  - name: Halfway
    send: go
    expect: { steps: { not: book } }
  - name: Fails later
    send: quick
    script: [expect: { state: completed }, send: [files, { url: "ftp://nowhere.invalid/a", filename: a.txt }]]
`,
  });
  const { stdout } = await run();
  expect(stdout).toMatch(/File +passed.*\nAt once +passed.*\nWhile it asks +passed/);
  expect(stdout).toContain("cases.yaml:16: The task did not come to call 3 of task.messages(). The state is completed");
  expect(stdout).toMatch(/cases.yaml:20: The task has not ended.*input-required: .*Where\?/);
  expect(stdout).toMatch(/Fails later\n +cases.yaml:21: The state is failed/);
});
