import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { hasProgram, requires } from "../support/requires.ts";
import { userMessage } from "../support/rpc.ts";
import { artifactText, stage } from "./stage.ts";

beforeEach((context) =>
  requires(context, {
    name: "prlimit",
    present: hasProgram("prlimit"),
    install: "On Linux: apt-get install util-linux",
    platforms: ["linux"],
  }),
);

/** Only the soft limit, which the same user may raise again. */
function limitFiles({ pid }, bytes) {
  execFileSync("prlimit", ["--pid", String(pid), `--fsize=${bytes}:`]);
}

const logSize = ({ dir }) => statSync(join(dir, ".errand/errand.db-wal")).size;

test("on a full disk requests get a retryable error, and running tasks go on when there is space", async () => {
  const play = stage();
  play.open("one", "three");
  const server = await play.serve();
  const { id } = await server.start("steps");
  const paused = await server.send(["deadline", { data: { ms: "1h" } }]);
  await play.reached("two");

  limitFiles(server, logSize(play));
  play.open("two");
  await expect.poll(() => server.output.stderr).toContain("is the disk full?");
  const message = userMessage("quick");
  for (const [method, params] of [
    ["SendMessage", { message }],
    ["SendStreamingMessage", { message }],
    ["SendMessage", { message: userMessage("yes", { taskId: paused.id }) }],
    ["CancelTask", { id }],
  ]) {
    const response = await server.post(method, params);
    expect([response.status, response.headers.get("retry-after")], method).toEqual([503, "1"]);
  }
  expect((await fetch(`${server.url}/readyz`)).status).toBe(503);
  expect(await server.get(paused.id)).toEqual(paused);
  expect(await server.state(id)).toBe("TASK_STATE_WORKING");
  expect(play.names()).toEqual(["one", "two"]);

  limitFiles(server, "unlimited");
  expect(artifactText(await server.until(id, "COMPLETED"))).toBe("one two three");
  expect(play.names()).toEqual(["one", "two", "three"]);
  expect(artifactText((await server.call("SendMessage", { message })).task)).toBe("done");
  expect((await server.call("ListTasks", {})).totalSize).toBe(3);
  await expect.poll(async () => (await fetch(`${server.url}/readyz`)).status).toBe(200);
});

test.each(["SIGKILL", "SIGTERM"])("what was acknowledged as the disk filled is there after %s", async (signal) => {
  const play = stage();
  const first = await play.serve();
  // Not a whole number of pages, so that the last write is torn.
  limitFiles(first, logSize(play) + 500_001);
  const acknowledged = [];
  let refusal;
  for (let sent = 0; sent < 100 && !refusal; sent++) {
    await first.start(["quick", { data: "x".repeat(10_000) }]).then(
      ({ id }) => acknowledged.push(id),
      (error) => {
        refusal = error;
      },
    );
  }
  expect(refusal).toMatchObject({ status: 503 });
  expect(acknowledged.length).toBeGreaterThan(0);
  expect((await first.kill(signal)).code).toBe(signal === "SIGTERM" ? 0 : null);

  const second = await play.serve();
  for (const id of acknowledged) await second.until(id, "COMPLETED");
  expect((await second.call("ListTasks", {})).totalSize).toBe(acknowledged.length);
});

test("retention needs little free disk, and the files shrink", async () => {
  const play = stage();
  const first = await play.serve();
  // Many small tasks, and some that are larger than the free space.
  for (let sent = 0; sent < 200; sent++) await first.send(["quick", { data: "x".repeat(100_000) }]);
  for (let sent = 0; sent < 3; sent++) await first.send(["quick", { data: "y".repeat(4_000_000) }]);
  await first.kill("SIGTERM");
  const file = join(play.dir, ".errand/errand.db");
  expect(statSync(file).size).toBeGreaterThan(60_000_000);

  let largestLog = 0;
  const watcher = setInterval(() => {
    largestLog = Math.max(largestLog, statSync(`${file}-wal`, { throwIfNoEntry: false })?.size ?? 0);
  }, 1);
  onTestFinished(() => clearInterval(watcher));
  writeFileSync(join(play.dir, "errand.json"), '{ "retention": "1s" }');
  const second = await play.serve({ args: ["--config", "errand.json"] });
  await expect.poll(async () => (await second.call("ListTasks", {})).totalSize).toBe(0);
  await expect.poll(() => statSync(file).size + logSize(play)).toBeLessThan(500_000);
  expect(largestLog).toBeGreaterThan(0);
  expect(largestLog).toBeLessThan(5_000_000);
});

test("retention frees a disk that the server has filled itself", async (context) => {
  const play = stage();
  const disk = join(play.dir, ".errand");
  mkdirSync(disk);
  if (spawnSync("mount", ["-t", "tmpfs", "-o", "size=32m", "tmpfs", disk]).status !== 0)
    context.skip("It takes the right to mount.");
  onTestFinished(() => void spawnSync("umount", ["--lazy", disk]));
  const first = await play.serve();
  // A send that waited for its task would wait for ever, if the disk filled after the task was stored.
  const fill = () => first.start(["quick", { data: "x".repeat(50_000) }]).then(fill, ({ status }) => status);
  expect(await fill()).toBe(503);
  await first.kill();

  writeFileSync(join(play.dir, "errand.json"), '{ "retention": "1s" }');
  const second = await play.serve({ args: ["--config", "errand.json"] });
  await expect.poll(async () => (await second.call("ListTasks", {})).totalSize).toBe(0);
  expect(artifactText(await second.send("quick"))).toBe("done");
});
