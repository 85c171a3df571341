import { expect, test } from "vitest";
import { errand, tempDir } from "../support/process.ts";
import { newLocation, recordsIn } from "../support/stores.ts";
import { servingSecrets, withSecrets } from "./secrets.ts";
import { secretOf, webhook } from "./support.ts";

const [LOST, NEW] = [secretOf("lost"), secretOf("new")];

test("a lost key costs the secrets, and not the tasks", async () => {
  const store = newLocation({ lasts: true });
  const old = await withSecrets(store, { encryptionKey: LOST });
  const down = await webhook(() => 503);
  const waiting = await old.send("wait", {}, { taskPushNotificationConfig: { url: down.url } });
  const listed = await old.list();
  const drop = (key, ...flags) =>
    errand(["store", "drop-secrets", ...flags], {
      cwd: tempDir(),
      env: { ERRAND_STORE: store, ERRAND_ENCRYPTION_KEY: key },
    }).exited;
  const start = () => servingSecrets(store, { encryptionKey: NEW, limits: { pushConfigs: 1 } });

  expect(await drop(NEW, "--yes"), "while it is served").toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("Stop"),
  });
  await old.server.close();
  expect(await drop(`${NEW},${LOST}`, "--yes")).toMatchObject({ code: 0, stdout: "" });
  const dryRun = await drop(NEW);
  expect(dryRun).toMatchObject({ code: 1, stderr: expect.stringContaining("--yes") });
  await expect(start()).rejects.toThrow("`errand store drop-secrets`");

  const { code, stdout } = await drop(NEW, "--yes");
  expect([code, stdout]).toEqual([0, dryRun.stdout]);
  expect(stdout.trim().split("\n").sort()).toEqual(
    [
      "signing key  push-signing-key",
      `credential   ${old.task.id}`,
      `webhook      ${old.task.id}`,
      `webhook      ${waiting.id}`,
    ].sort(),
  );
  expect((await recordsIn(store)).flatMap(({ features: { webhooks = [] } }) => webhooks)).toEqual([]);

  const attempts = down.attempts.length;
  const next = await start();
  expect(await next.list()).toEqual(listed);
  expect(await next.keys()).not.toEqual(old.keys);
  const hook = await webhook();
  await next.call("CreateTaskPushNotificationConfig", { taskId: waiting.id, url: hook.url });
  expect((await next.send("go", { taskId: waiting.id })).status.state).toBe("TASK_STATE_COMPLETED");
  await hook.until("COMPLETED");
  expect(down.attempts).toHaveLength(attempts);

  const { status } = await next.send("go", { taskId: old.task.id });
  expect(status.state).toBe("TASK_STATE_AUTH_REQUIRED");
  await fetch(status.message.metadata.question.url, {
    method: "POST",
    headers: { "content-type": "text/plain" },
    body: "a-new-credential",
  });
  await expect
    .poll(async () => (await next.call("GetTask", { id: old.task.id })).status.state)
    .toBe("TASK_STATE_COMPLETED");
});
