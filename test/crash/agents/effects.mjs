// How an agent in another process shows the test what it did, and waits for it. Both go through the working folder.
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";

export function effect(name, details = {}) {
  appendFileSync("effects.jsonl", `${JSON.stringify({ name, ...details })}\n`);
}

export function isOpen(gate) {
  return existsSync(`${gate}.open`);
}

export async function opened(gate) {
  while (!isOpen(gate)) await delay(5);
}

/** A step that logs its start, and ends when the gate of its name is open. */
export function gatedStep(task, name) {
  return task.step(name, async ({ idempotencyKey, attempt }) => {
    effect(name, { idempotencyKey, attempt });
    await opened(name);
    return name;
  });
}
