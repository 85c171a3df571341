import { createLocalJWKSet, jwtVerify } from "jose";
import { test } from "vitest";
import { keepTestsApart } from "../support/current-test.ts";
import { userMessage } from "../support/rpc.ts";
import { secretOf, webhook } from "../trust/support.ts";
import { artifactText, stage } from "./stage.ts";

keepTestsApart();

/** On PostgreSQL each kill costs the 5 s of a lock. */
const SIDE_BY_SIDE = { concurrent: true, timeout: 90_000 };
const OPTIONS = { args: ["--allow-outbound", "127.0.0.1"], env: { ERRAND_ENCRYPTION_KEY: secretOf("key") } };
const keysOf = async ({ url }) => (await fetch(`${url}/.well-known/jwks.json`)).json();

async function startWithPush(server, text, url) {
  const configuration = { returnImmediately: true, taskPushNotificationConfig: { url, token: "t" } };
  return (await server.call("SendMessage", { message: userMessage(text), configuration })).task;
}

test(
  "with the receiver down and the server killed twice, every notification arrives afterwards, in order",
  SIDE_BY_SIDE,
  async ({ expect }) => {
    const { serve, reached, open } = stage();
    const down = await webhook();
    down.close();
    const first = await serve(OPTIONS);
    const keys = await keysOf(first);
    const tasks = await Promise.all([1, 2, 3].map(() => startWithPush(first, "steps", down.url)));
    open("one");
    await reached("two");
    await first.kill();

    const second = await serve(OPTIONS);
    open("two", "three");
    for (const { id } of tasks) await second.until(id, "COMPLETED");
    await second.kill();

    const hook = await webhook(() => 200, down.port);
    await serve(OPTIONS);
    await expect.poll(() => hook.taken().length, { timeout: 25_000 }).toBe(12);
    for (const { id } of tasks) {
      const own = hook.outline().filter((_, index) => hook.taken()[index].claims.taskId === id);
      expect(own).toEqual(["SUBMITTED", "WORKING", "artifact one two three", "COMPLETED"]);
    }
    for (const { jwt, headers } of hook.taken()) {
      await jwtVerify(jwt, createLocalJWKSet(keys));
      expect(headers["a2a-notification-token"]).toBe("t");
    }
  },
);

test("killed in a delivery: that notification is sent again, and no earlier one", SIDE_BY_SIDE, async ({ expect }) => {
  const { serve } = stage();
  const hook = await webhook((_, count) => (count === 2 ? new Promise(() => {}) : 200));
  const first = await serve(OPTIONS);
  await startWithPush(first, "quick", hook.url);
  await expect.poll(() => hook.attempts.length).toBe(2);
  await first.kill();
  await serve(OPTIONS);
  await hook.until("COMPLETED");
  expect(hook.attempts.map(({ claims }) => claims.seq)).toEqual([1, 2, 2, 3, 4]);
});

test("a link outlives a kill, and so does the credential that it took", SIDE_BY_SIDE, async ({ expect }) => {
  const { serve, reached, open } = stage();
  const first = await serve(OPTIONS);
  const { id, status } = await first.send("credential");
  await first.kill();

  const second = await serve(OPTIONS);
  const { pathname } = new URL(status.message.metadata.question.url);
  expect((await fetch(second.url + pathname, { method: "POST", body: "private key" })).status).toBe(200);
  await reached("use");
  await second.kill();

  open("use");
  expect(artifactText(await (await serve(OPTIONS)).until(id, "COMPLETED"))).toBe("PRIVATE KEY");
});
