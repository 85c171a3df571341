/** Takes the fences out of a replica as it loads them (`node --import`). The product has no such switch. */
import { readFileSync } from "node:fs";
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";
import { replaceOrThrow } from "./replace.mjs";

const FENCES = [["dist/engine/transitions/lifecycle.js", "task.claimed && task.epoch === epoch", "task.claimed"]];

// Patched before anything loads, so that a fence which has moved to another file stops the replica too.
const patched = new Map(
  FENCES.map(([file, fence, gap]) => {
    const url = new URL(`../${file}`, import.meta.url);
    return [url.href, replaceOrThrow(file, readFileSync(url, "utf8"), fence, gap)];
  }),
);

// Node loads this file a second time, on the thread of its hooks.
if (isMainThread) register(import.meta.url);

export function load(url, context, next) {
  return patched.has(url) ? { format: "module", source: patched.get(url), shortCircuit: true } : next(url, context);
}
