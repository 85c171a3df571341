/** One story for every framework: a refund, with a SIGKILL at each point where it hurts. */
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { modelServer } from "../support/models.ts";
import { CLI, listening, start, tempDir } from "../support/process.ts";
import { rpc, textOf } from "../support/rpc.ts";
import { gate } from "../support/server.ts";
import { newLocation, rowsIn } from "../support/stores.ts";
import { listen } from "../trust/support.ts";

const PATIENT = { timeout: 60_000 };

const isRecorded = async (store, step) =>
  (await rowsIn(store, "SELECT body FROM journal")).some(({ body }) =>
    JSON.parse(body).key.startsWith(`step:${step}#`),
  );

/**
 * The agent has the tools `look_up({ parcel })` and `refund({ amount })`, of which the second needs approval. Each posts its name
 * and arguments to `SHOP_URL`, and returns the response's text. `node` is the program and its flags.
 */
export async function survivesKills(agentFile, { env = {}, node = [process.execPath] } = {}) {
  const tries = [0, 0, 0];
  // Every reply has the number of its request in it, so that no two are the same.
  const model = await modelServer(({ number, results }) => {
    const stage = [0, 0, 1, 2][results.length];
    const stop = ++tries[stage] === 1 && stage !== 1 ? "hang" : undefined;
    if (stage === 0)
      return { text: ["Looking ", `(${number}).`], calls: ["a", "b"].map((parcel) => ["look_up", { parcel }]), stop };
    if (stage === 1) return { calls: [["refund", { amount: 100 + number }]] };
    return { text: [`Reply ${number}: `, results.at(-1)], stop };
  });
  const effects = [];
  const slow = gate();
  const shop = await listen(async (request, response) => {
    const effect = await json(request);
    effects.push(effect);
    if (effect.parcel === "b") await slow.opened;
    response.end(effect.amount ? `paid ${effect.amount}` : `private ${effect.parcel}`);
  });

  const [cwd, file] = [tempDir(), fileURLToPath(new URL(`agents/${agentFile}`, import.meta.url))];
  const store = newLocation({ lasts: true });
  const args = [CLI, "serve", file, "--port", "0", "--grpc-port", "off", "--store", store];
  let server;
  const restart = async () => {
    await server?.kill();
    const started = await listening(
      start(node[0], [...node.slice(1), ...args], { cwd, env: { ...model.env, SHOP_URL: shop.url, ...env } }),
    );
    server = { ...started, ...rpc(started.url) };
  };
  await restart();
  const { id } = await server.start("Refund my parcels");
  const answer = async () => (await server.get(id)).artifacts?.map(textOf).join("|");

  await expect.poll(answer, PATIENT).toBe("Looking (1).");
  await restart();

  await expect.poll(() => effects.length, PATIENT).toBe(2);
  await expect.poll(() => isRecorded(store, "look_up"), PATIENT).toBe(true);
  await restart();
  slow.open();

  await expect.poll(() => server.state(id), PATIENT).toBe("TASK_STATE_INPUT_REQUIRED");
  const question = textOf((await server.get(id)).status.message);
  await restart();
  await server.start("yes", { taskId: id });

  await expect.poll(answer, PATIENT).toMatch(/paid/);
  await restart();

  await expect.poll(() => server.state(id), PATIENT).toBe("TASK_STATE_COMPLETED");
  expect(question).toMatch(/refund.*103/s);
  expect(await answer()).toBe("Looking (2).\n\nReply 5: paid 103");
  expect(tries).toEqual([2, 1, 2]);
  expect(effects.map(({ parcel, amount }) => parcel ?? amount).sort()).toEqual([103, "a", "b", "b"]);
  const task = await server.get(id);
  expect(task.artifacts[0].metadata).toBeUndefined();
  expect(JSON.stringify(task)).not.toContain("private");
  // Three whole calls, and an estimate for each of the two that were cut.
  const [{ cost }] = Object.values(task.metadata);
  expect(cost.tokens).toBeGreaterThan(330);
  expect(server.output.stderr).not.toMatch(/"level":"(warn|error)"/);
}
