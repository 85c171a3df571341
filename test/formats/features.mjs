// The code under the tasks in features.*.zip. Between them they use every operation. Those must stay as they are.
import { text as readText } from "node:stream/consumers";
import { defineAgent } from "errand";
import { z } from "zod";
import { agentsWith, OPTIONS } from "./agents.mjs";
import { modelAgents } from "./models.mjs";

/** No deadline may pass while the stores are in use. */
const FOREVER = { timeout: "36500d" };
/** It outlasts the writing of a store, and is over when a test opens that. */
const SOON = "20s";
/** A result or a `raw` part of this length is kept in the file store. */
export const LARGE = 1024 * 1024;

export const ADMIN = "admin".padEnd(32, "x");

/** A SQLite store has a key file beside it. */
export function optionsFor(store) {
  return {
    ...OPTIONS,
    store,
    encryptionKey: store.startsWith("postgres") ? "the key of the frozen stores".padEnd(32, ".") : undefined,
    consolePort: 0,
    adminToken: ADMIN,
    quotas: { requests: 1_000_000, streams: 100 },
  };
}

const agent = (id, run, more = {}) => defineAgent({ id, name: id, description: "Has stored tasks", run, ...more });

/**
 * `effect(what, idempotencyKey)` is the body of each step. With `older`, the agents are as they were before the
 * store's last deploy.
 */
export function featureAgents(effect, { older = false } = {}) {
  const act = (task, name, options = undefined) =>
    task.step(name, ({ idempotencyKey }) => effect(`${name} ${task.input.text}`, idempotencyKey), options);
  const go = (task) => task.waitFor("go", FOREVER);

  const events = agent(
    "events",
    async (task) => {
      const url = await task.eventUrl("paid", { headers: ["x-signature"] });
      const invoice = await task.step("invoice", async () => {
        await effect("invoice", url);
        return { url, due: new Date(0), lines: new Map([["vase", 11n]]), seal: Buffer.from("ok") };
      });
      await go(task);
      const before = await task.messages();
      const paid = await task.waitFor("paid", { ...FOREVER, verify: ({ headers }) => headers["x-signature"] === "ok" });
      const shipped = await task.waitFor("shipped", FOREVER);
      const corrections = [...before, ...(await task.messages())].map(({ text }) => text);
      const kept = [invoice.url === url, invoice.due.getTime(), invoice.lines.get("vase") * 2n, invoice.seal];
      return [paid.amount, shipped.by, ...corrections, ...kept].join();
    },
    { steerable: true },
  );

  const memory = agent(
    "memory",
    async (task) => {
      const { text } = task.input;
      const said = (await task.conversation()).map(({ parts }) => parts[0].text);
      const cities = await task.memory.list({ prefix: "city:" });
      const last = await task.memory.get("last");
      if (text === "Oslo") await task.ask("sure", "Sure?", FOREVER);
      await task.memory.set(`city:${text}`, new Set([text]));
      await task.memory.set("last", text);
      return `${said[0]}; ${[...cities.values()].flatMap((one) => [...one])}; ${last}`;
    },
    { reply: ({ text }) => (text === "hello" ? "Hello" : undefined) },
  );

  const limits = agent("limits", async (task) => {
    await act(task, "count", { rate: { key: "twice", max: 2, per: "36500d" } });
    return act(task, "call", { concurrency: { key: "alone", max: 1 }, input: { for: task.input.text } });
  });

  const overlap = agent(
    "overlap",
    async (task) => {
      if (task.input.text === "first") await go(task);
      return act(task, "serve");
    },
    { overlap: "queue" },
  );

  const timers = agent("timers", async (task) => {
    await task.sleep("blink", 1);
    if (task.input.text === "sleeping") await task.sleep("nap", SOON);
    const work = ({ attempt }) => {
      if (task.input.text === "retrying" && attempt === 1) throw Object.assign(new Error("Busy"), { retryAfter: SOON });
      return effect(`attempt ${attempt} ${task.input.text}`);
    };
    return task.step("fetch", work, { retries: 1 });
  });

  const patches = agent("patches", async (task) => {
    const isNew = !older && task.patched("check first");
    if (isNew) await act(task, "check");
    await go(task);
    return isNew ? "new path" : "old path";
  });

  const versions = (older ? ["1.0.0"] : ["2.0.0", "1.0.0"]).map((version) =>
    agent("versions", (task) => go(task).then(() => version), { version }),
  );

  const holds = agent("holds", async (task) => {
    const terms = await task.artifact("terms", older ? "Old terms" : "New terms");
    await go(task);
    return (await terms.read()).text;
  });

  const files = agent("files", async (task) => {
    const report = await task.file("report.csv", () => ["a,b\n", "1,2\n"]);
    const large = await task.step("load", async () => (await effect("load")) && "x".repeat(LARGE));
    await task.artifact("scan", { raw: Buffer.alloc(LARGE, 7).toString("base64"), mediaType: "image/png" });
    const notify = ({ url }) => effect("notify", url);
    const { by } = await task.approve("publish", "Publish it?", { ...FOREVER, scope: "editor", notify });
    const read = async (part) => readText((await task.open(part)).stream);
    const texts = await task.step("read", () => Promise.all([task.input.files[0], report].map(read)));
    return [by, large === "x".repeat(LARGE), ...texts].join("|");
  });

  const resumes = agent("resumes", async (task) => {
    const url = await task.eventUrl("go");
    await task.step("reserve", () => effect(`reserve ${task.input.text}`, url));
    const status = await task
      .step("probe", () => Promise.reject(Object.assign(new Error("Gone"), { status: 410 })))
      .catch((error) => error.status);
    await act(task, "charge");
    return `${status} ${await go(task)}`;
  });

  const reruns = agent("reruns", async (task) => {
    await act(task, "quote");
    await task.approve("pay", "Pay?", FOREVER);
    return act(task, "pay");
  });

  const parents = agent("parents", async (task) => {
    const onInput = ({ name }) => (name === "currency" ? "EUR" : undefined);
    // The message names the child's agent: one of this server, or one in the registry.
    return (await task.delegate("price", task.input.text, "vase", { ...FOREVER, onInput })).text;
  });
  const children = agent(
    "children",
    async (task) => {
      await task.cost({ amount: 0.5, currency: "EUR" });
      const currency = await task.ask("currency", "Which currency?", FOREVER);
      const amount = await task.ask("amount", "How much?", { ...FOREVER, schema: z.coerce.number() });
      return `${amount.data + 1} ${currency.text}`;
    },
    { pushNotifications: false },
  );

  const secrets = agent("secrets", async (task) => {
    const first = await task.requireAuth("bank", "The bank's token", FOREVER);
    const second = await task.requireAuth("shop", "The shop's token", FOREVER);
    return task.step("sign in", () => effect(`sign in with ${first} and ${second}`));
  });

  const streams = agent("streams", async (task) => {
    await task.step("draft", async ({ write }) => {
      await write("draft", await effect("draft"));
    });
    await task.artifact("story", async function* () {
      yield "Once ";
      await effect("think");
      yield* ["upon ", "a "];
      await effect("think again");
      yield "time";
    });
  });

  const schedules = agent("schedules", (task) => act(task, "tick"), {
    schedules: [{ name: "yearly", cron: "0 0 1 1 *" }],
  });

  const turns = agentsWith(effect).find(({ id }) => id === "tally");
  const waiting = [events, memory, limits, overlap, timers, secrets, streams, files, schedules, turns];
  return [...waiting, patches, ...versions, holds, resumes, reruns, parents, children, ...modelAgents(effect, FOREVER)];
}
