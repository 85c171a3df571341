import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { agentMessage, asking, CARD_PATH, cardAt, chunk, mockServer, status, task } from "../client/support/mock.ts";
import { converse } from "./conversing.ts";
import { openApp, workbenchForTest } from "./support.ts";

const LONG = { timeout: 180_000 };
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

test("a conversation keeps its ids, polls, and turns questions into cards", LONG, async (context) => {
  const { app, agent, sent, last } = await converse(context);
  const { page, click, sees, say, field } = app;
  const pause = (state, question) => {
    const message = agentMessage("2*3*4", { metadata: { questionId: question.kind, question } });
    return { task: task(state, undefined, { status: { state: `TASK_STATE_${state}`, message } }) };
  };

  agent.answer = { task: task("WORKING", "North") };
  await say("Start");
  await sees(/North.*working/s, last);
  expect([sent().taskId, sent().contextId]).toEqual([undefined, undefined]);
  agent.result = { task: asking("Which depot?") };
  await sees(/Which depot\?/, app.region("Question"));

  // The ids outlast a reload, even one at which the agent is away.
  agent.result = undefined;
  await page.reload();
  await sees(/UNAVAILABLE/, last);
  agent.result = { task: asking("Which depot?") };
  await page.reload();
  await app.region("Question").waitFor();

  const properties = { city: { type: "string" }, boxes: { type: "integer" }, size: { enum: ["S", "L"] }, note: {} };
  agent.answer = pause("INPUT_REQUIRED", { kind: "ask", schema: { properties, required: ["city", "boxes", "size"] } });
  await field("Message").fill("Leith");
  await field("Message").press("Enter");
  await field("city").fill("Ayr");
  expect(sent()).toMatchObject({ taskId: "t1", contextId: "c1", metadata: { questionId: "id of Which depot?" } });
  await field("boxes").fill("3");
  await app.choose("size", "L");
  agent.answer = pause("INPUT_REQUIRED", { kind: "approve" });
  await click("Answer");
  await field("Note").fill("Fine");
  await sees(/2\*3\*4/, app.region("Approval needed"));
  expect(sent().parts).toEqual([{ data: { city: "Ayr", boxes: 3, size: "L" } }]);
  agent.answer = pause("AUTH_REQUIRED", { kind: "auth", url: "https://agent.example/credential" });
  await click("Approve");
  const link = app.region("Credential needed").getByRole("link");
  expect(await link.getAttribute("href")).toBe("https://agent.example/credential");
  await say("my password");
  await sees(/Not sent: a message is stored with the task/);
  expect(sent().parts).toEqual([{ data: { approved: true, note: "Fine" } }]);
  agent.answer = { task: task("COMPLETED") };
  await click("Decline");
  await sees(/completed/, last);

  agent.answer = { message: agentMessage("Thanks") };
  await field("Attach files").setInputFiles({
    name: "dot.png",
    mimeType: "image/png",
    buffer: Buffer.from(PIXEL, "base64"),
  });
  await say("A picture");
  await sees(/Thanks/, last);
  expect([sent().taskId, sent().contextId]).toEqual([undefined, "c1"]);
  expect(sent().parts).toEqual([{ text: "A picture" }, { raw: PIXEL, filename: "dot.png", mediaType: "image/png" }]);
  await expect.poll(() => last.getByAltText("dot.png").evaluate((image) => image.naturalWidth)).toBe(1);
  expect(readFileSync((await app.download("Download dot.png")).path, "base64")).toBe(PIXEL);

  await click("New conversation");
  agent.answer = { message: { parts: "Not a list" } };
  await say("Again");
  await sees(/This breaks the rules.*Not a list/s, last);
  expect(sent().contextId).toBeUndefined();
});

test("chunks grow one artifact, through a cut, a Stop and a Resubscribe", LONG, async (context) => {
  let text = "North".repeat(40);
  const mock = await mockServer((call) => {
    if (call.method.startsWith("GET")) call.send(200, cardAt(call.origin));
    else if (call.method === "GetTask") call.result(task("WORKING", text));
    else if (call.method === "SubscribeToTask") call.events({ task: task("WORKING", text) }, chunk(`wind ${call.nth}`));
    else if (call.nth > 1) {
      const error = { code: -32603, message: "Out of fuel" };
      call
        .events({ task: task("WORKING") })
        .response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", id: call.id, error })}\n\n`);
      call.events(status("COMPLETED")).end();
    } else call.events({ task: task("WORKING") }, ...Array(40).fill(chunk("North"))).cut();
  });
  const app = await openApp(context, await workbenchForTest());
  const artifact = app.page.getByRole("article");
  await app.useCard(mock.url);
  await app.show("Conversation");
  await app.say("Go");
  await app.sees(`${text}wind 1`, artifact);

  await app.click("Stop");
  await app.sees(/Disconnected. That does not cancel anything/);
  await expect.poll(() => mock.calls.at(-1).closed).toBe(true);
  text = "South";
  await app.click("Resubscribe");
  await app.sees(/\sSouthwind 2$/, artifact);
  mock.calls.at(-1).events(status("COMPLETED")).end();
  await app.sees(/completed/, app.page.locator(".round"));
  expect(mock.methods().slice(2)).toEqual(["GetTask", "SubscribeToTask", "GetTask", "SubscribeToTask"]);

  await app.say("Fail");
  await app.sees(/Out of fuel.*completed/s, app.page.locator(".round").last());
});

test("whatever an agent sends stays text, and nothing that it names is fetched", LONG, async (context) => {
  const { app, agent, mock, last } = await converse(context);
  const { sees, say } = app;
  const script = `<script>alert(1)</script><img src="${mock.url}/a" onerror="alert(2)">`;
  const svg = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(3)"/>';
  const markdown = `**Bold** ${script}\n\n[run](javascript:alert(4)) [page](data:text/html,a) ![picture](${mock.url}/b)`;
  const parts = [
    { text: markdown },
    { text: script, mediaType: "text/html" },
    { raw: btoa(svg), mediaType: "image/svg+xml", filename: "a.svg" },
    { raw: btoa(script), mediaType: "text/html", filename: "../a.html" },
    { url: "javascript:alert(5)" },
    { url: `${mock.url}/c.png`, mediaType: "image/png" },
    { data: { script } },
  ];
  const deliver = (...all) => {
    const artifacts = all.map((parts, index) => ({ artifactId: `a${index}`, name: svg, parts }));
    agent.answer = { task: task("COMPLETED", undefined, { artifacts }) };
  };

  deliver(parts);
  await say(script);
  await sees(/Bold <script>alert\(1\).*Image, not loaded.*onload="alert\(3\)".*alert\(5\)\s+Not fetched/s, last);
  expect(await last.locator(".markdown strong").innerText()).toBe("Bold");
  expect(await last.locator("script, img, iframe, object, svg:not(.lucide)").count()).toBe(0);
  const links = await last.locator("a").evaluateAll((all) => all.map(({ href, rel }) => `${href} ${rel}`));
  expect(links).toEqual(["b", "c.png"].map((path) => `${mock.url}/${path} noopener noreferrer`));
  const file = await app.download("Download ../a.html");
  expect([file.name.includes("/"), readFileSync(file.path, "utf8")]).toEqual([false, script]);

  deliver(
    [{ text: `${"- ".repeat(9000)}deep` }],
    [{ text: `${"|a".repeat(2000)}\n${"|-".repeat(2000)}\n${"a\n".repeat(5000)}` }],
    [{ text: "huge ".repeat(400_000) }],
    Array(10_000).fill({ url: "a" }),
  );
  await say("More");
  await sees(/- - - -.*huge huge.*Show more \(9,950 left\).*completed/s, last);
  expect(await last.locator(".markdown").count()).toBe(0);
  expect(mock.methods()).toEqual([`GET ${CARD_PATH}`, "SendMessage", "SendMessage"]);
});
