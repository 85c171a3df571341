import { createHmac } from "node:crypto";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { TimeoutError } from "../../src/index.ts";
import { agentOf, operated } from "../operator/support.ts";
import { MODES, underTest } from "../support/agent.ts";
import { textOf } from "../support/rpc.ts";
import { gate } from "../support/server.ts";
import { everythingIn, newLocation, rowsIn } from "../support/stores.ts";

const json = (data, headers = {}) => ({
  method: "POST",
  headers: { "content-type": "application/json", ...headers },
  body: JSON.stringify(data),
});
const resultOf = (task) => task.artifacts.at(-1).parts[0].data;

/** An agent that gives its URL away in a step, waits at a gate if there is one, and then runs `rest`. */
async function awaiting(rest, { options = {}, url: urlOptions = undefined, early = undefined } = {}) {
  const urls = [];
  const served = await operated(
    agentOf("Shop", async (task) => {
      const url = await task.eventUrl("paid", urlOptions);
      await task.step("order", async () => {
        urls.push(url);
        await early?.opened;
      });
      return { data: await rest(task, url) };
    }),
    options,
  );
  const { id } = await served.ann.start("go");
  await expect.poll(() => urls).toHaveLength(1);
  if (!early) await expect.poll(() => served.spans(id, "wait")).not.toEqual([]);
  const result = async (of = id) => {
    await served.until(of, "COMPLETED");
    return resultOf(await served.ann.get(of));
  };
  return { ...served, id, url: urls[0], urls, result };
}

describe.each(MODES)("%s", (_, mode) => {
  test("events are read in order, each once, whether early or late", async () => {
    const agent = underTest(async (task) => {
      await task.sleep("busy", "1h");
      return { data: [await task.waitFor("a"), await task.waitFor("b"), await task.waitFor("a")] };
    }, mode);
    const task = await agent.send("go");
    await agent.sendEvent(task, "b", "b1");
    await agent.sendEvent(task, "a", "a1", { idempotencyKey: "k" });
    await agent.sendEvent(task, "a", "a1", { idempotencyKey: "k" });
    await agent.advance("2h");
    expect((await agent.get(task)).state).toBe("working");
    expect((await agent.sendEvent(task, "a", "a2")).data).toEqual(["a1", "b1", "a2"]);
  });

  test("parallel waits get one event each", async () => {
    const agent = underTest(async (task) => ({ data: await Promise.all([1, 2].map(() => task.waitFor("a"))) }), mode);
    const task = await agent.send("go");
    await agent.sendEvent(task, "a", 1);
    expect((await agent.sendEvent(task, "a", 2)).data).toEqual([1, 2]);
  });

  test("a wait times out at its deadline, and a later event is kept for the next", async () => {
    const agent = underTest(async (task) => {
      const first = await task.waitFor("a", { timeout: "3d" }).catch((error) => error instanceof TimeoutError);
      await task.sleep("rest", "1d");
      return { data: [first, await task.waitFor("a")] };
    }, mode);
    const task = await agent.send("go");
    await agent.advance("73h");
    await agent.sendEvent(task, "a", "late");
    await agent.advance("1d");
    expect((await agent.get(task)).data).toEqual([true, "late"]);
  });

  test("a wait that is withdrawn takes no event", async () => {
    const agent = underTest(async (task) => {
      const loser = new AbortController();
      const lost = task.waitFor("a", { signal: loser.signal }).catch(({ code }) => code);
      await task.sleep("first", "1m");
      loser.abort();
      return { data: [await lost, await task.waitFor("a")] };
    }, mode);
    const task = await agent.send("go");
    await agent.advance("1m");
    expect((await agent.sendEvent(task, "a", 1)).data).toEqual(["WITHDRAWN", 1]);
  });

  test("a URL is the same on every replay, also where a provider echoes it", async () => {
    const seen = new Set();
    const agent = underTest(async (task) => {
      const url = await task.eventUrl("paid");
      const order = await task.step("order", () => ({ callback: url, parsed: new URL(url) }), { input: { url } });
      for (const one of [url, order.callback, order.parsed.href]) seen.add(one);
      const { callback } = await task.waitFor("paid");
      return String(callback === url);
    }, mode);
    await agent.send("go");
    const [url] = seen;
    expect((await agent.postEvent(url, json({ callback: url }))).text).toBe("true");
    expect(seen.size).toBe(1);
  });

  test("a schema's output keeps its types", async () => {
    const schema = z.object({ amount: z.coerce.number(), at: z.coerce.date() });
    let url;
    const agent = underTest(async (task) => {
      url = await task.eventUrl("paid");
      const { amount, at } = await task.waitFor("paid", { schema });
      await task.step("after", () => {});
      return `${amount + 1} in ${at.getUTCFullYear()}`;
    }, mode);
    await agent.send("go");
    const body = new URLSearchParams({ amount: "11", at: "2030-05-01" });
    expect((await agent.postEvent(url, { body })).text).toBe("12 in 2030");
  });
});

test("an early callback is stored before its 2xx, and counts once", async () => {
  const [early, store] = [gate(), newLocation({ lasts: true })];
  const twice = async (task) => [await task.waitFor("paid"), await task.waitFor("paid")];
  const { url, result } = await awaiting(twice, { early, options: { store } });
  const repeats = await Promise.all([1, 2, 3].map(() => fetch(url, json({ n: 1 }, { "idempotency-key": "one" }))));
  expect(repeats.map(({ status }) => status)).toEqual([200, 200, 200]);
  expect(await rowsIn(store, "SELECT number FROM inbox")).toHaveLength(1);
  await fetch(url, json({ n: 2 }));
  early.open();
  expect(await result()).toEqual([{ n: 1 }, { n: 2 }]);
  expect(await rowsIn(store, "SELECT number FROM inbox")).toEqual([]);
  // The answer to the first may have been lost.
  expect((await fetch(url, json({ n: 1 }, { "idempotency-key": "one" }))).status).toBe(200);
  const late = await fetch(url, json({ n: 3 }));
  expect([late.status, (await late.json()).error.message]).toEqual([
    410,
    expect.stringContaining("ended as completed"),
  ]);
});

const multipart = new FormData();
multipart.set("status", "paid");
multipart.set("slip", new File(["hi"], "slip.txt", { type: "text/plain" }));
const form = { "content-type": "application/x-www-form-urlencoded" };

test.each([
  [
    "JSON with a BOM",
    { body: '\uFEFF{"a":"ü"}', headers: { "content-type": "Application/JSON; charset=utf-8" } },
    { a: "ü" },
  ],
  ["a vendor's JSON", { body: "[1]", headers: { "content-type": "application/cloudevents+json" } }, [1]],
  ["JSON from curl -d", { body: '{"a":"b&c"}', headers: form }, { a: "b&c" }],
  ["a form", { body: "a=1&b=%C3%BC+x&a=2", headers: form }, { a: ["1", "2"], b: "ü x" }],
  [
    "a multipart form",
    { body: multipart },
    { status: "paid", slip: { filename: "slip.txt", mediaType: "text/plain", raw: "aGk=" } },
  ],
  ["text", { body: "<paid/>" }, "<paid/>"],
  ["no body", {}, null],
])("%s is an event", async (_, request, data) => {
  const { url, result } = await awaiting(async (task) => [await task.waitFor("paid")]);
  expect((await fetch(url, { method: "POST", ...request })).status).toBe(200);
  expect(await result()).toEqual([data]);
});

test("a bad event gets a 4xx that names the cause, and the task goes on waiting", async () => {
  const schema = z.object({ amount: z.number().refine((n) => n > 0, "must be positive") });
  const options = { limits: { eventBytes: 100 } };
  const { url, result, audit, id, server } = await awaiting((task) => task.waitFor("paid", { schema }), { options });
  const post = async (request, to = url) => {
    const response = await fetch(to, request);
    return `${response.status} ${(await response.json()).error?.message}`;
  };
  const key = { "idempotency-key": "k" };
  expect(await post(json({ amount: -1 }, key))).toMatch(/^400 .*data.amount.*must be positive/);
  expect(await post(json({ amount: "x".repeat(100) }))).toMatch(/^413 .*100 bytes \(limits.eventBytes\)/);
  expect(await post({ ...json(0), body: "{" })).toBe("400 The body is not valid JSON.");
  expect(await post({ ...json(0), body: new Uint8Array([255]) })).toMatch(/^400 .*UTF-8/);
  const forged = [
    url.replace(/.$/, (last) => (last === "A" ? "B" : "A")),
    url.replace(Buffer.from("paid").toString("base64url"), Buffer.from("other").toString("base64url")),
    url.replace(id, "01900000-0000-7000-8000-000000000000"),
  ];
  for (const to of forged) expect(await post(json({ amount: 1 }), to)).toMatch(/^404 This is no event URL/);
  await expect(server.sendEvent("nobody", "paid", {})).rejects.toMatchObject({ code: "TASK_NOT_FOUND" });
  await expect(server.sendEvent(id, "paid", { amount: 0 })).rejects.toThrow("must be positive");
  expect((await fetch(url)).status).toBe(200);

  expect(await post(json({ amount: 5 }, key))).toMatch(/^200/);
  expect(await result()).toEqual({ amount: 5 });
  expect((await audit(id)).filter(({ event }) => event === "event-refused")).toHaveLength(2);
});

test("an early event that fails its schema is passed over with a warning", async () => {
  const early = gate();
  const { url, result, server } = await awaiting((task) => task.waitFor("paid", { schema: z.number() }), { early });
  for (const data of ["bad", 7]) await fetch(url, json(data));
  early.open();
  expect(await result()).toBe(7);
  expect(server.warnings).toMatchObject([{ message: expect.stringContaining("An event was refused") }]);
});

test("a task keeps only so many unread events", async () => {
  const { url } = await awaiting(() => null, { early: gate(), options: { limits: { unreadEvents: 2 } } });
  for (const n of [1, 2]) await fetch(url, json(n));
  const refused = await fetch(url, json(3));
  expect([refused.status, (await refused.json()).error.message]).toEqual([
    429,
    expect.stringContaining("2 (limits.unreadEvents)"),
  ]);
});

test("verify gets the exact body and the chosen headers", async () => {
  const sign = (body) => createHmac("sha256", "shared").update(body).digest("hex");
  const seen = [];
  const verify = ({ body, headers }) => seen.push(headers) && headers["x-signature"] === sign(body);
  const { url, result } = await awaiting(async (task) => (await task.waitFor("paid", { verify })).é, {
    url: { headers: ["X-Signature"] },
  });
  const body = `\uFEFF{ "é" :  1.0, "url": "${url}" }\r\n`;
  const post = (signature) => fetch(url, { ...json(0, { "x-signature": signature, cookie: "a=b" }), body });
  expect((await post("forged")).status).toBe(400);
  expect((await post(sign(body))).status).toBe(200);
  expect(await result()).toBe(1);
  expect(seen[0]).toEqual({ "x-signature": "forged" });
});

test("the URL reaches neither the caller, the log, the console nor the store", async () => {
  const store = newLocation({ lasts: true });
  const leaky = async (task, url) => {
    await task.step("echo", () => ({ url }), { input: url });
    await task.step("throw", () => Promise.reject(new Error(`No ${url}`))).catch(() => {});
    await task.progress(url);
    await task.artifact("where", encodeURIComponent(url));
    return task.waitFor("paid");
  };
  const { url, id, ann, call, server, result } = await awaiting(leaky, { options: { store, captureContent: true } });
  await fetch(url, json({ url }));
  expect(await result()).toEqual({ url: url.replace(/[^/]+$/, "hidden") });
  const shown = [await ann.get(id), await call(`tasks/${id}`), await call(`tasks/${id}/audit`), server.logs];
  const secret = url.split("/").at(-1);
  expect(JSON.stringify(shown)).not.toContain(secret);
  expect(await everythingIn(store)).not.toContain(secret);
});

test("a child can be given the URL, and what it relays does not show it", async () => {
  const parent = agentOf("Parent", async (task) => {
    await task.delegate("ask", "child", await task.eventUrl("done"), { relay: true });
    return String(await task.waitFor("done"));
  });
  const child = agentOf("Child", async (task) => {
    await task.step("call back", async () => (await fetch(task.input.text, json("called"))).status);
    return task.input.text;
  });
  const task = await (await operated([parent, child])).ann.send("go");
  expect(task.artifacts.map(textOf)).toEqual([expect.stringMatching(/\/hidden$/), "called"]);
});

test("a URL that a child streams in pieces is masked too, also across a pause", async () => {
  let secret;
  const parent = agentOf("Parent", async (task) => {
    const url = await task.eventUrl("done");
    secret = url.slice(-32);
    await task.delegate("ask", "child", url, { relay: true });
  });
  const child = agentOf("Child", async (task) => {
    const { text } = task.input;
    await task.step("begin", ({ write }) => [...text.slice(0, -20)].map((letter) => write("echo", letter)).length);
    await task.ask("more", "More?");
    await task.step("end", ({ write }) => [...`${text.slice(-20)} end`].map((letter) => write("echo", letter)).length);
  });
  const { ann } = await operated([parent, child]);
  const task = await ann.send("yes", { taskId: (await ann.send("go")).id });
  expect(textOf(task.artifacts[0])).toMatch(/\/(erlk_)?hidden end$/);
  expect(JSON.stringify(task)).not.toContain(secret.slice(-20));
});

test("a failed task takes events, and its successors inherit them and its URL", async () => {
  let failures = 2;
  const [early, store] = [gate(), newLocation({ lasts: true })];
  const flaky = async (task) => {
    await task.step("flaky", () => failures-- > 0 && Promise.reject(new Error("Down")));
    return Promise.all([1, 2, 3, 4].map(() => task.waitFor("paid")));
  };
  const { url, urls, id, call, until, result, spans, server } = await awaiting(flaky, { early, options: { store } });
  await fetch(url, json(1, { "idempotency-key": "one" }));
  early.open();
  await until(id, "FAILED");
  expect((await fetch(url, json(2))).status).toBe(200);
  const second = (await call(`tasks/${id}/resume`, {})).task.id;
  await until(second, "FAILED");
  await server.sendEvent(id, "paid", 3);
  const third = (await call(`tasks/${second}/resume`, {})).task.id;
  await expect.poll(() => spans(third, "wait")).toHaveLength(4);
  await fetch(url, json(1, { "idempotency-key": "one" }));

  // The first task is past its retention, and gone.
  expect((await call("erase", { taskId: id })).tasks).toBe(1);
  expect((await fetch(url, json(4))).status).toBe(200);
  expect(await result(third)).toEqual([1, 2, 3, 4]);
  expect(urls).toHaveLength(1);
});

test("events that race a resume all reach the successor, once and in order", async () => {
  let broken = true;
  const COUNT = 30;
  const reader = async (task) => {
    await task.step("flaky", () => broken && Promise.reject(new Error("Down")));
    const read = [];
    while (read.length < COUNT) read.push(await task.waitFor("paid"));
    return read;
  };
  const early = gate();
  const { url, id, call, until, result } = await awaiting(reader, { early });
  early.open();
  await until(id, "FAILED");
  broken = false;
  const numbers = [...Array(COUNT).keys()];
  let resumed;
  for (const n of numbers) {
    if (n === 10) resumed = call(`tasks/${id}/resume`, {});
    expect((await fetch(url, json(n))).status).toBe(200);
  }
  expect(await result((await resumed).task.id)).toEqual(numbers);
});

test("scan sees an event's data", async () => {
  const scan = (parts, { direction }) => (direction === "incoming" && parts[0].data ? { data: "clean" } : parts);
  const { url, result } = await awaiting((task) => task.waitFor("paid"), { options: { scan } });
  await fetch(url, json("dirty"));
  expect(await result()).toBe("clean");
});

test("on a wildcard host with no public URL, a request cannot choose the URL's host", async () => {
  const run = (task) => task.eventUrl("paid");
  const bare = await operated(agentOf("Shop", run), { host: "0.0.0.0" });
  const { status } = await bare.ann.send("go");
  expect([status.state, JSON.stringify(status)]).toEqual([
    "TASK_STATE_FAILED",
    expect.stringContaining("--public-url"),
  ]);
});

test("the URL is not stored in memory, and only its own task reads it back", async () => {
  const store = newLocation({ lasts: true });
  let url;
  const run = async (task) => {
    if (task.input.text === "later") return (await task.memory.get("order")).url;
    url = await task.eventUrl("paid");
    await task.memory.set("order", { url });
    const inStep = await task.step("read", async () => (await task.memory.get("order")).url === url);
    const listed = await task.step("list", async () => (await task.memory.list()).get("order").url === url);
    return { data: [(await task.memory.get("order")).url === url, inStep, listed] };
  };
  const { ann } = await operated(agentOf("Shop", run), { store });
  const first = await ann.send("go");
  expect(resultOf(first)).toEqual([true, true, true]);
  expect(textOf((await ann.send("later", { contextId: first.contextId })).artifacts[0])).toMatch(/\/hidden-\w+$/);
  expect(await everythingIn(store)).not.toContain(url.split("/").at(-1));
});

test.each([1, 3, 8, 40])("the URL is masked in chunks of %i characters", async (size) => {
  const agent = underTest(async (task) => {
    const url = await task.eventUrl("paid");
    const chunks = `At ${url} or ${url}, said the clerk`.match(new RegExp(`.{1,${size}}`, "g"));
    const writer = (name) => (attempt) => Promise.all(chunks.map((chunk) => attempt.write(name, chunk))).then(() => {});
    await task.step("write", writer("written"));
    await task.artifact("streamed", () => chunks);
  });
  const { task } = await agent.send("go");
  const masked = expect.stringMatching(
    /^At \S+\/(erlk_|e|er|erl|erlk)?hidden or \S+\/(erlk_|e|er|erl|erlk)?hidden, said the clerk$/,
  );
  expect(task.artifacts.map(textOf)).toEqual([masked, masked]);
});

test.each([
  ["verify", { verify: ({ body }) => JSON.parse(body).id.length > 0 }],
  ["a schema", { schema: z.any().refine(({ id }) => id.length > 0) }],
])("an event that makes %s throw is refused, and the task goes on waiting", async (_, options) => {
  const { url, result, audit, id, server } = await awaiting((task) => task.waitFor("paid", options));
  const refused = await fetch(url, json({}));
  expect([refused.status, await refused.text()]).toEqual([400, expect.not.stringContaining("length")]);
  await fetch(url, json({ id: "a" }));
  expect(await result()).toEqual({ id: "a" });
  expect((await audit(id)).filter(({ event }) => event === "event-refused")).toMatchObject([
    { reason: expect.stringContaining("reading 'length'") },
  ]);
  expect(server.warnings).toMatchObject([{ message: expect.stringContaining("An event was refused") }]);
});

test("unread events count by name, within a total, and never keep out one that is awaited", async () => {
  const options = { limits: { unreadEvents: 1 } };
  const { server, id, url, result } = await awaiting((task) => task.waitFor("paid"), { options });
  for (const name of "abcde") await server.sendEvent(id, name, 1);
  await expect(server.sendEvent(id, "a", 2)).rejects.toThrow('unread events "a" are at');
  await expect(server.sendEvent(id, "f", 1)).rejects.toThrow("5 times");
  expect((await fetch(url, json("done"))).status).toBe(200);
  expect(await result()).toBe("done");
});

test.each([
  ["before", 0, "good"],
  ["after", 1, "TimeoutError"],
])("behind a refused event, one that came %s the deadline", async (_, lateBy, outcome) => {
  const code = (step) => ({
    name: "Test",
    description: "Waits",
    async run(task) {
      await task.step(step, () => {});
      return task.waitFor("paid", { timeout: "1h", schema: z.literal("good") }).catch(({ name }) => name);
    },
  });
  const agent = underTest(code("first"));
  const task = await agent.send("go");
  // A held task stores events, and checks none.
  await agent.redefine(code("renamed"));
  await agent.sendEvent(task, "paid", "bad");
  await agent.advance(3_600_000 - 1 + 2 * lateBy);
  await agent.sendEvent(task, "paid", "good");
  await agent.advance("1h");
  await agent.redefine(code("first"));
  expect((await agent.get(task)).text).toBe(outcome);
});

describe.each(MODES)("a wait in a loop, %s", (_, mode) => {
  const racing = (options) => async (task) => {
    for (;;) if (await Promise.race([task.waitFor("paid", options), task.sleep("remind", "1d")])) return "Paid";
  };

  test.each([{}, { timeout: "9d" }])(
    "fails the task if the loser of a race would take its event: %o",
    async (options) => {
      const agent = underTest(racing(options), mode);
      const task = await agent.send("go");
      await agent.advance("25h");
      expect(await agent.get(task)).toMatchObject({ state: "failed", status: expect.stringContaining("Promise.race") });
    },
  );

  test("with a timeout in place of the race, gets an event that comes during the reminder", async () => {
    const agent = underTest(async (task) => {
      for (;;) {
        try {
          return await task.waitFor("paid", { timeout: "1d" });
        } catch (error) {
          if (!(error instanceof TimeoutError)) throw error;
          await task.sleep("remind", "2h");
        }
      }
    }, mode);
    const task = await agent.send("go");
    await agent.advance("25h");
    await agent.sendEvent(task, "paid", "Paid");
    await agent.advance("2h");
    expect((await agent.get(task)).text).toBe("Paid");
  });
});
