import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { NO_COMPLAINT } from "../support/process.ts";
import { collect, userMessage } from "../support/rpc.ts";
import { artifactText, stage } from "./stage.ts";

function serveWithGrace(play, shutdownGrace) {
  writeFileSync(join(play.dir, "errand.json"), JSON.stringify({ shutdownGrace }));
  return play.serve({ args: ["--config", "errand.json"] });
}

const unready = (server) => expect.poll(async () => (await fetch(`${server.url}/readyz`)).status).toBe(503);

test("SIGTERM takes no new work, lets the running step end, closes streams and hands the task on", async () => {
  const play = stage();
  play.open("one", "three");
  const first = await serveWithGrace(play, "1m");
  const blocked = first.send("steps").catch((error) => error);
  await play.reached("two");
  const [{ id }] = (await first.call("ListTasks", {})).tasks;
  const subscription = first.subscribe(id);
  await subscription.next();

  const exited = first.kill("SIGTERM");
  await unready(first);
  expect((await fetch(`${first.url}/healthz`)).status).toBe(200);
  const refused = await first.post("SendMessage", { message: userMessage("quick") });
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([503, "1"]);
  expect(await first.state(id)).toBe("TASK_STATE_WORKING");

  play.open("two");
  await expect(collect(subscription)).rejects.toThrow(/shutting down/);
  expect(await blocked).toMatchObject({ status: 503, message: expect.stringContaining(id) });
  expect(await exited).toMatchObject({ code: 0, stderr: expect.stringMatching(NO_COMPLAINT) });
  expect(play.names()).toEqual(["one", "two"]);

  const second = await play.serve();
  expect(artifactText(await second.until(id, "COMPLETED"))).toBe("one two three");
  expect(play.names()).toEqual(["one", "two", "three"]);
  expect((await second.call("ListTasks", {})).totalSize).toBe(1);
});

test("a step that outlasts the grace neither keeps the process nor fails its task", async () => {
  const play = stage();
  const first = await serveWithGrace(play, 10);
  const { id } = await first.start("bystander");
  await play.reached("bystander");
  expect((await first.kill("SIGINT")).code).toBe(0);

  play.open("bystander");
  await (await play.serve()).until(id, "COMPLETED");
  const [cut, again] = play.effects();
  expect(again).toEqual(cut);
});

test("a second signal ends the process at once", async () => {
  const play = stage();
  const server = await serveWithGrace(play, "1h");
  await server.start("bystander");
  await play.reached("bystander");
  void server.kill("SIGTERM");
  await unready(server);
  expect((await server.kill("SIGTERM")).signal).toBe("SIGTERM");
});
