import { effect, opened } from "../../crash/agents/effects.mjs";

/** Notes that it has begun, waits for its gate if the scene names it, and then has its side effect. */
export async function work(name, scene, key) {
  effect(`begin ${name}`, { scene, key });
  if (scene.includes(`in ${name}`)) await opened("all");
  effect(name, { scene, key });
}

export const step = (task, name) =>
  task.step(name, ({ idempotencyKey }) => work(name, task.input.text, idempotencyKey));
