import { getRequestListener } from "@hono/node-server";
import { createPushReceiver } from "errand";
import express from "express";
import { Hono } from "hono";
import { describe, expect, test } from "vitest";
import { connected } from "../client/support/clients.ts";
import { serveOfficial, serveOfficial03 } from "../client/support/official.ts";
import { newScript } from "../client/support/script.ts";
import { textOf, userMessage } from "../support/rpc.ts";
import { gate } from "../support/server.ts";
import { gist, HOOK, pushing, receiving } from "./support.ts";

const LIFE = ["submitted", "working", "artifactUpdate", "completed"];

function handOver(agent, receiver, text) {
  const configuration = { returnImmediately: true, taskPushNotificationConfig: receiver.config() };
  return agent.sendMessage({ message: userMessage(text), configuration });
}

const ended = (got) => expect.poll(() => got.map(gist)).toContain("completed");
const behind = (parser) => (receiver) => express().use(parser).all("/hook", receiver.handler);
const inHono = (receiver) =>
  getRequestListener(new Hono().mount("/hook", receiver.fetch).fetch, { overrideGlobalObjects: false });

describe("from Errand", () => {
  test.each([
    ["node:http", undefined],
    ["Express behind express.json", behind(express.json({ type: "*/*" }))],
    ["Express behind express.raw", behind(express.raw({ type: "*/*" }))],
    ["Hono", inHono],
  ])("on %s, the challenge is met and a task's notifications are handled in order", async (_, mount) => {
    const { agent } = await pushing({ push: { challenge: true } });
    const { receiver, got, logs } = await receiving({ agent }, mount);
    const { task } = await receiver.expect(handOver(agent, receiver, "Marées 🌊"));
    await ended(got);
    expect([got.map(gist), logs]).toEqual([LIFE, []]);
    expect(got[2]).toMatchObject({ taskId: task.id, configId: receiver.config().id, contentOmitted: false });
    expect(textOf(got[2].event.artifactUpdate.artifact)).toBe("Marées 🌊");
  });

  test("0.3's whole Tasks are read as 1.0", async () => {
    const { agent } = await pushing({ client: { a2aVersion: "0.3" } });
    const { receiver, got, logs } = await receiving({ agent }, behind(express.json()));
    await receiver.expect(handOver(agent, receiver, "one"));
    await ended(got);
    expect([got.at(-1).event.task.artifacts[0].parts, logs]).toEqual([[{ text: "one" }], []]);
  });

  test("a handler that throws gets the notification again, and a lost acknowledgement doubles nothing", async () => {
    const { agent } = await pushing();
    let calls = 0;
    const { receiver, got, outcomes, cutAll } = await receiving({
      agent,
      onNotification() {
        if (++calls === 1) throw new Error("The database is away");
        if (calls === 3) cutAll();
      },
    });
    await receiver.expect(handOver(agent, receiver, "one"));
    await ended(got);
    expect([got.map(gist), outcomes()]).toEqual([LIFE, ["failed", "duplicate"]]);
  });

  test("a task that is expected late loses nothing", async () => {
    const { agent } = await pushing();
    const { receiver, got, outcomes } = await receiving({ agent });
    const { task } = await handOver(agent, receiver, "one");
    await expect.poll(outcomes).toContain("unknown-task");
    receiver.expect(task.id);
    await ended(got);
    expect(got.map(gist)).toEqual(LIFE);
  });

  test.each([
    ["node:http", undefined],
    ["Hono", inHono],
  ])("on %s, what is over the limit comes without its content, which getTask has", async (_, mount) => {
    const { agent } = await pushing();
    const { receiver, got } = await receiving({ agent, maxBodyBytes: 2000 }, mount);
    await receiver.expect(handOver(agent, receiver, "x".repeat(900_000)));
    await ended(got);
    expect(got.map(({ contentOmitted }) => contentOmitted)).toEqual([true, false, true, false]);
    expect(textOf((await got[2].getTask()).artifacts[0])).toHaveLength(900_000);
  });

  test("another server is refused, though it has the token", async () => {
    const [{ agent }, { agent: stranger }] = [await pushing(), await pushing()];
    const { receiver, got, outcomes } = await receiving({ agent });
    await receiver.expect(handOver(stranger, receiver, "one"));
    await expect.poll(outcomes).toContain("forged");
    expect(got).toEqual([]);
  });

  test("a card cannot send the receiver elsewhere for its keys", async () => {
    const card = structuredClone((await pushing()).agent.card);
    card.capabilities.extensions.find(({ params }) => params?.issuer).params.issuer = HOOK;
    const agent = await connected(card);
    expect(() => createPushReceiver({ url: HOOK, agent })).toThrow(
      /the agent is not there.*set issuer \(--push-issuer\)/,
    );
  });
});

test.each([
  ["1.3", serveOfficial, LIFE],
  ["0.3", serveOfficial03, ["submitted", "working", "working", "completed"]],
])(
  "the SDK %s, which does not sign or retry, is heard if allowed, even before its response",
  async (_, serve, life) => {
    const agent = await connected((await serve(newScript(), { pushes: true })).url);
    expect(() => createPushReceiver({ url: HOOK, agent })).toThrow(/does not say that it signs.*allowUnsigned/);
    const overtaken = gate();
    const { receiver, got, logs } = await receiving({ agent, allowUnsigned: true, isExpected: () => overtaken.open() });
    await receiver.expect(handOver(agent, receiver, "one").finally(() => overtaken.opened));
    await ended(got);
    expect([got.map(gist), logs]).toEqual([life, []]);
  },
);
