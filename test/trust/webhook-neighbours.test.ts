import { expect, test } from "vitest";
import { rpc } from "../support/rpc.ts";
import { gate, serveForTest } from "../support/server.ts";
import { agentOf, LOOPBACK, secretOf, webhook } from "./support.ts";

test("one caller's hanging webhooks do not delay another's on the same origin", async () => {
  const { open, opened } = gate();
  const hook = await webhook(({ url }) => (url.endsWith("?hangs") ? opened.then(() => 200) : 200));
  const tokens = { ann: secretOf("ann"), bob: secretOf("bob") };
  const server = await serveForTest(
    agentOf(() => "done"),
    { ...LOOPBACK, tokens, push: { timeout: "1m" } },
  );
  const send = (subject, url) =>
    rpc(server.url, { authorization: `Bearer ${secretOf(subject)}` }).call("SendMessage", {
      message: { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text: "go" }] },
      configuration: { taskPushNotificationConfig: { url } },
    });
  await Promise.all(Array.from({ length: 64 }, () => send("ann", `${hook.url}?hangs`)));
  await expect.poll(() => hook.attempts.length).toBe(16);

  await send("bob", hook.url);
  await hook.until("COMPLETED");
  expect(hook.attempts.filter(({ status }) => status === undefined)).toHaveLength(16);
  open();
  await expect.poll(() => hook.outline().filter((state) => state === "COMPLETED")).toHaveLength(65);
});
