import { prepareAgent } from "../../src/agent/prepared-agent.ts";

export const HOUR = 3_600_000;
export const CHUNKS = ["a", "b", "c", "d"];

/** Plays the operations that its message lists. `world` hears of every effect and of every result that it is given. */
export function scriptedAgent(world, isAlive) {
  const play = (task, kind, name) => {
    const effect = (value, delay) => async (attempt) => {
      if (isAlive()) world.effect(task.id, attempt.idempotencyKey);
      await world.turns(delay);
      if (kind === "flaky" && attempt.attempt === 1) throw new Error("once");
      return { value, key: attempt.idempotencyKey, nonce: ++world.nonce };
    };
    const step = async (suffix, delay, options) => {
      const result = await task.step(name + suffix, effect(suffix, delay), options);
      if (isAlive()) world.recorded.add(result.key);
      return result.nonce;
    };
    const plays = {
      step: () => step("", 1),
      flaky: () => step("", 0, { retries: 1, backoff: HOUR / 60 }),
      all: () => Promise.all([step("x", 3), step("y", 0)]),
      race: () => Promise.race([step("x", 1 + (world.nonce % 3)), step("y", 2)]),
      sleep: () => task.sleep(name, HOUR),
      progress: () => task.progress(`progress ${name}`),
      stream: () =>
        task
          .artifact(name, async function* () {
            for (const chunk of CHUNKS) {
              const stalls = world.streamsStall;
              await world.turns(1);
              yield chunk;
              if (stalls) await new Promise(() => {});
            }
          })
          .then(() => null),
      approve: () =>
        task.approve(name, name, { timeout: 2 * HOUR, escalate: { after: HOUR } }).then(
          ({ approved, note }) => ({ approved, note }),
          () => "late",
        ),
    };
    return plays[kind]();
  };
  const run = async (task) => {
    const results = [];
    for (const [index, kind] of task.input.data.entries()) {
      const result = (await play(task, kind, `${kind}${index}`)) ?? null;
      if (isAlive()) world.result(task.id, index, result);
      results.push(result);
    }
    return { data: results };
  };
  return prepareAgent({ name: "Scripted", description: "Plays a script", run });
}
