import { expect, test } from "vitest";
import { listening } from "../support/process.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { stage } from "./stage.ts";

test("an agent's faults take down neither the process nor another task", async () => {
  const play = stage();
  const server = await play.serve();
  const logged = (id) => expect.poll(() => server.output.stderr).toMatch(new RegExp(`${id}.*secret detail`));
  const bystander = await server.start("bystander");
  const hanging = await server.start("hangs");

  for (const scene of ["throws", "throws from a timer", "throws from a tick", "throws from a timer in reply"]) {
    const { status } = await server.send(scene).catch((cause) => {
      throw new Error(`"${scene}" got no answer:\n${server.output.stderr}`, { cause });
    });
    expect(status.state, scene).toBe("TASK_STATE_FAILED");
    expect(textOf(status.message), scene).not.toContain("secret");
    await logged(status.message.metadata.reference);
  }

  for (const scene of ["leaves a rejection", "throws after its end"]) {
    const { id, status } = await server.send(scene);
    expect(status.state, scene).toBe("TASK_STATE_COMPLETED");
    if (scene === "throws after its end") play.open("late");
    await logged(id);
  }

  const canceled = await server.start("throws when canceled");
  await play.reached("listening");
  await server.call("CancelTask", { id: canceled.id });
  await logged(canceled.id);

  expect((await server.call("CancelTask", { id: hanging.id })).status.state).toBe("TASK_STATE_CANCELED");
  play.open("bystander");
  await server.until(bystander.id, "COMPLETED");
});

test.each(["stray exception", "stray rejection"])("a %s outside any task still ends the process", async (gate) => {
  const play = stage();
  const server = await play.serve();
  await server.start("bystander");
  await play.reached("bystander");
  // An agent's fault just before must not make the next one look like the agent's too.
  await server.send("throws from a timer");
  play.open(gate);
  expect(await server.exited).toMatchObject({ code: 1, stderr: expect.stringContaining("nobody's fault") });
});

test.each([
  ["before", ["bystander", "killer"]],
  ["after", ["killer", "bystander"]],
])(
  "a task that keeps killing its process fails, and one sent %s it survives",
  { timeout: 90_000 },
  async (_, order) => {
    const play = stage();
    const first = await play.serve();
    const ids = {};
    for (const scene of order) ids[scene] = (await first.start(scene)).id;
    await play.reached("bystander");
    play.open("kill");
    await first.exited;

    // The bystander is in its step at each of the first three deaths, so it is as much a suspect as the killer.
    for (let death = 2; death <= 3; death++) expect((await play.launch().exited).signal).toBe("SIGKILL");
    play.open("bystander");
    for (let death = 4; death <= 5; death++) expect((await play.launch().exited).signal).toBe("SIGKILL");

    const client = rpc((await listening(play.launch())).url);
    await expect.poll(() => client.state(ids.bystander)).toBe("TASK_STATE_COMPLETED");
    await expect.poll(() => client.state(ids.killer)).toBe("TASK_STATE_FAILED");
    expect(textOf((await client.get(ids.killer)).status.message)).toContain("died 5 times");
    expect(play.names().filter((name) => name === "kill")).toHaveLength(5);
  },
);

test("the killer among many is found by halving, and the others then run together", { timeout: 240_000 }, async () => {
  const play = stage();
  const first = await play.serve();
  const killer = await first.start("killer");
  const bystanders = await Promise.all(Array.from({ length: 15 }, () => first.start("bystander")));
  const count = (effect) => play.names().filter((name) => name === effect).length;
  await expect.poll(() => count("bystander")).toBe(15);
  play.open("kill");
  await first.exited;

  /** Resolves to a client if the killer has failed, and to nothing if the server dies. */
  const restart = async () => {
    const server = play.launch();
    const client = await listening(server)
      .then(({ url }) => rpc(url))
      .catch(() => undefined);
    let died = false;
    void server.exited.then(() => (died = true));
    const isOver = async () => died || (await client?.state(killer.id).catch(() => undefined)) === "TASK_STATE_FAILED";
    await expect.poll(isOver, { timeout: 90_000 }).toBe(true);
    return died ? undefined : client;
  };
  let client;
  let before;
  while (!client) {
    before = count("bystander");
    client = await restart();
    // Three deaths make suspects of all 16. At worst the killer is then among 8, 4 and 2, and twice alone.
    expect(count("kill")).toBeLessThanOrEqual(8);
  }
  await expect.poll(() => count("bystander") - before, { timeout: 90_000 }).toBe(15);
  play.open("bystander");
  for (const { id } of bystanders) await expect.poll(() => client.state(id)).toBe("TASK_STATE_COMPLETED");
});
