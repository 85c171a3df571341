/** For `node --import`. The project has ai 7 and its providers under other names, and this gives them their own. */
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

const ALIASES = { ai: "ai-7", "@ai-sdk/openai": "ai-7-openai", "@ai-sdk/anthropic": "ai-7-anthropic" };

// Node loads this file a second time, on the thread of its hooks.
if (isMainThread) register(import.meta.url);

export function resolve(specifier, context, next) {
  return next(Object.hasOwn(ALIASES, specifier) ? ALIASES[specifier] : specifier, context);
}
