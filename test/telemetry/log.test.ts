import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { ErrandError } from "errand";
import { expect, test } from "vitest";
import { ADMIN, agentOf, bearer, operated, operatorAt } from "../operator/support.ts";
import { ROOT, start, tempDir } from "../support/process.ts";
import { hasProgram, requires } from "../support/requires.ts";
import { ON_POSTGRES } from "../support/stores.ts";

test.skipIf(ON_POSTGRES || process.platform !== "linux")(
  "on a terminal the log is lines for a person, and what others wrote stays text",
  async (context) => {
    requires(context, { name: "script", present: hasProgram("script"), install: "Run: apt-get install bsdutils" });
    const cwd = tempDir();
    writeFileSync(
      join(cwd, "log.mjs"),
      String.raw`
      import { createLogger } from ${JSON.stringify(join(ROOT, "dist/telemetry/logger.js"))};
      const log = createLogger("info");
      log.info({ name: "a\nb", caller: "\x9b2J\u202e", path: "C:\\new" }, "Delivered");
      log.error({ error: { name: "Error", message: "No", stack: "Error: No\x1b[2J\n    at here" } }, "Threw");
      log.warn({}, "Bare");`,
    );
    const { stdout } = await start("script", ["-qec", `"${process.execPath}" log.mjs`, "/dev/null"], { cwd }).exited;
    const lines = stripVTControlCharacters(stdout)
      .replace(/^\[[\d:.]{12}\] /gm, "")
      .trim()
      .split("\r\n");
    expect(lines).toEqual([
      String.raw`INFO: Delivered {"name":"a\nb","caller":"\u009b2J\u202e","path":"C:\\new"}`,
      'ERROR: Threw {"error":{"name":"Error","message":"No"}}',
      String.raw`    Error: No\u001b[2J`,
      "        at here",
      "WARN: Bare",
    ]);
  },
);

test("each line about a task has its ids, also where it failed before it ran", async () => {
  const { ann, server } = await operated(agentOf("Desk", { reply: () => Promise.reject(new Error("No")) }));
  const { id: taskId, contextId } = await ann.send("go");
  const ids = { taskId, contextId, traceId: expect.any(String), requestId: expect.any(String) };
  expect(server.warnings).toMatchObject([{ message: "The agent threw an error", ...ids }]);
});

test("captured content has no link that takes a credential", async () => {
  const agent = agentOf("Desk", async (task) => void (await task.requireAuth("bank", "Sign in")));
  const { ann, server } = await operated(agent, { captureContent: true });
  const { status } = await ann.send("go");
  expect(JSON.stringify(server.logs)).toContain("Sign in");
  expect(JSON.stringify(server.logs)).not.toContain(status.message.metadata.question.url.split("/").at(-1));
});

test("an agent's own reason is logged whole, whatever its code", async () => {
  const agent = agentOf("Desk", () => Promise.reject(new ErrandError("UNREACHABLE", "No ledger: it is closed.")));
  const { ann, server } = await operated(agent);
  await ann.send("go");
  await expect.poll(() => server.logs.find(({ state }) => state === "failed")?.reason).toBe("No ledger: it is closed.");
});

test("a wrong admin token is logged, without the token", async () => {
  const { server } = await operated(agentOf("Desk", () => {}));
  await operatorAt(server.consoleUrl, bearer(`${ADMIN}y`)).request("tasks");
  expect(server.logs.at(-1)).toEqual({ level: "info", message: "An operator was refused", code: "UNAUTHENTICATED" });
});
