import { Failed } from "errand";
import { describe, expect, test } from "vitest";
import { BINDINGS, readUntil, refusal, serveOn, stateOf } from "../bindings/support/callers.ts";
import { MODES, underTest } from "../support/agent.ts";
import { collect } from "../support/rpc.ts";
import { everythingIn, newLocation } from "../support/stores.ts";
import { agentOf, secretOf } from "./support.ts";

const CREDENTIAL = 'private "key"/é+1';
const calendar = agentOf(async (task) => {
  const key = await task.requireAuth("calendar", "I need your <b>calendar</b> key.");
  return task.step("use", () => (key === CREDENTIAL ? "Booked" : "Wrong key"));
});
const linkOf = ({ status }) => status.message.metadata.question.url;
const post = (url, type, body) => fetch(url, { method: "POST", headers: { "content-type": type }, body });

test.each(BINDINGS)("on %s a send returns at the pause, and a stream stays open to the end", async (binding) => {
  const { send, stream, get, server } = await serveOn(binding, calendar);
  const paused = await send("book");
  expect(paused.status.state).toBe("TASK_STATE_AUTH_REQUIRED");
  await server.provideCredential(paused.id, CREDENTIAL, { name: "calendar" });
  await expect.poll(async () => (await get(paused.id)).artifacts?.[0].parts).toEqual([{ text: "Booked" }]);

  const events = await stream("book");
  const { statusUpdate } = (await readUntil(events, (event) => stateOf(event) === "TASK_STATE_AUTH_REQUIRED")).at(-1);
  await post(linkOf(statusUpdate), "text/plain", CREDENTIAL);
  expect((await collect(events)).map(stateOf)).toEqual(["TASK_STATE_WORKING", undefined, "TASK_STATE_COMPLETED"]);
});

describe("the link", () => {
  test.each([
    ["text/plain", `\uFEFF${CREDENTIAL}\r\n`],
    ["application/json", JSON.stringify({ credential: CREDENTIAL })],
    ["application/x-www-form-urlencoded", new URLSearchParams({ credential: CREDENTIAL }).toString()],
  ])("takes %s once, with no other auth, and the credential is in no file or log", async (type, body) => {
    const store = newLocation({ lasts: true });
    const { send, get, server } = await serveOn("JSONRPC", calendar, {
      store,
      tokens: { alice: secretOf("alice") },
    });
    const task = await send("book");
    const statuses = await Promise.all([1, 2].map(async () => (await post(linkOf(task), type, body)).status));
    expect(statuses.sort()).toEqual([200, 404]);
    await expect.poll(async () => (await get(task.id)).artifacts?.[0].parts).toEqual([{ text: "Booked" }]);
    await server.close();
    expect((await everythingIn(store)) + JSON.stringify(server.logs)).not.toContain("private");
  });

  test("shows a form with the agent's words as text, and is not used up by a look or a bad request", async () => {
    const { send, state } = await serveOn("JSONRPC", calendar);
    const task = await send("book");
    const link = linkOf(task);
    const page = await fetch(link);
    expect(await page.text()).toMatch(/&lt;b&gt;calendar&lt;\/b&gt;[\s\S]*type="password"/);
    expect(Object.fromEntries(page.headers)).toMatchObject({
      "cache-control": "no-store",
      "referrer-policy": "no-referrer",
    });
    const refused = [
      [404, await fetch(`${link}x`)],
      [404, await post(link.slice(0, -1), "text/plain", CREDENTIAL)],
      [400, await post(link, "text/plain", " ")],
      [400, await post(link, "application/json", "private")],
      [400, await post(link, "application/json", '{"credential":7}')],
      [400, await post(link, "image/png", CREDENTIAL)],
      [400, await post(link, "text/plain", "x".repeat(70_000))],
    ];
    for (const [status, response] of refused)
      expect([response.status, await response.text()]).toEqual([status, expect.not.stringContaining("private")]);
    expect(await state(task.id)).toBe("TASK_STATE_AUTH_REQUIRED");
  });

  test("ends with its task", async () => {
    const { send, cancel, server } = await serveOn("JSONRPC", calendar);
    const task = await send("book");
    expect((await refusal(server.provideCredential(task.id, CREDENTIAL, { name: "mail" }))).message).toMatch(
      /not waiting for the credential "mail"/,
    );
    await cancel(task.id);
    expect((await post(linkOf(task), "text/plain", CREDENTIAL)).status).toBe(404);
  });
});

describe.each(MODES)("%s", (_, mode) => {
  test("a message may decline, and any other is refused and not stored", async () => {
    const agent = underTest(calendar, mode);
    const task = await agent.send("book");
    for (const content of [
      CREDENTIAL,
      ["no", CREDENTIAL],
      { data: { approved: false, key: CREDENTIAL } },
      { raw: "AAAA" },
    ]) {
      await expect(agent.answer(task, content)).rejects.toThrow(/no message may carry/);
    }
    const { task: ended } = await agent.answer(
      task,
      { text: "No.", metadata: { key: CREDENTIAL } },
      { metadata: { key: CREDENTIAL } },
    );
    expect(ended.status).toMatchObject({ state: "TASK_STATE_FAILED", message: { metadata: { code: "DECLINED" } } });
    expect(JSON.stringify(ended)).not.toContain("private");
  });

  test("it times out like any question", async () => {
    const agent = underTest(
      (task) => task.requireAuth("key", "Key?", { timeout: "1h" }).catch(({ code }) => code),
      mode,
    );
    const task = await agent.send("go");
    await agent.advance("1h");
    expect((await agent.get(task)).text).toBe("TIMEOUT");
    await expect(agent.provideCredential(task, CREDENTIAL)).rejects.toThrow(/not waiting/);
  });

  test("the credential is there again after a pause, and a resumed task asks anew", async () => {
    const run = async (task) => {
      const key = await task.requireAuth("key", "Key?");
      await task.sleep("nap", "1h");
      if (key === CREDENTIAL) throw new Failed("Expired");
      return key.toUpperCase();
    };
    const agent = underTest({ run, resume: true }, mode);
    const first = await agent.provideCredential(await agent.send("go"), CREDENTIAL);
    await agent.advance("1h");
    expect((await agent.get(first)).task.status.message.parts).toEqual([{ text: "Expired" }]);
    const second = await agent.send("again", { referenceTaskIds: [first.id] });
    expect((await agent.provideCredential(second, "another key")).text).toBe("ANOTHER KEY");
  });

  test.each([`${"private".repeat(20)}\n`, "12345678"])(
    "%j is masked in other forms and places too",
    async (credential) => {
      const agent = underTest(async (task) => {
        const key = (await task.requireAuth("key", "Key?")).trim();
        await task.artifact("number", { data: Number(key) || 0 });
        await task.ask(key, "Which?", { schema: { not: { const: key } }, timeout: "1h" });
      }, mode);
      const task = await agent.provideCredential(await agent.send("go"), credential);
      await agent.advance("1h");
      expect((await agent.get(task)).status).toMatch(/Nobody answered "\[credential\]/);
      expect(JSON.stringify([await agent.events(task), agent.logs])).not.toContain(credential.slice(0, 8));
    },
  );

  test("an agent that lets it slip has it masked, or is stopped", async () => {
    const agent = underTest(async (task) => {
      const key = await task.requireAuth("key", "Key?");
      await task.progress(`Using ${key}`);
      await task.artifact("whole", { data: { [key]: `https://api.example?key=${encodeURIComponent(key)}` } });
      await task.artifact("streamed", () => [key]);
      const kept = await task.step("keep", () => ({ key })).catch(({ code }) => code);
      const thrown = await task
        .step("throw", () => Promise.reject(new Error(`Bad key ${key}`)))
        .catch(({ message }) => message);
      await task.ask("sure", `${kept}. ${thrown}. Is ${key} right?`);
      throw new Error(`Still bad: ${JSON.stringify({ key })}`);
    }, mode);
    const task = await agent.provideCredential(await agent.send("go"), CREDENTIAL);
    expect(task.task.status.message.parts).toEqual([
      { text: "CREDENTIAL_LEAK. Bad key [credential]. Is [credential] right?" },
    ]);
    await agent.answer(task, "yes");
    expect(agent.logs.at(-1).error.message).toBe('Still bad: {"key":"[credential]"}');
    expect(JSON.stringify([await agent.events(task), agent.logs])).not.toContain("private");
  });
});
