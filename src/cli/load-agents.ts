import { statSync } from "node:fs";
import { resolve } from "node:path";
import { createJiti } from "jiti";
import * as errand from "../index.ts";
import { ErrandError } from "../protocol/errors.ts";
import { isObject } from "../protocol/json.ts";
import type { AgentDefinition } from "../runtime/agent.ts";
import { describeError } from "../telemetry/log.ts";

/** Each file's default export is an agent or an array of them. A file with none gives its named exports that are agents. */
export async function loadAgents(files: readonly string[]): Promise<AgentDefinition[]> {
  // An agent's `errand` is this very one: it needs no install beside it, and its errors are the classes known here.
  const jiti = createJiti(import.meta.url, { virtualModules: { errand }, interopDefault: false, sourceMaps: true });
  const agents: AgentDefinition[] = [];
  for (const file of files) {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
      throw new ErrandError(
        "INVALID_OPTIONS",
        `There is no file ${file}. Name a .ts or .js file that exports an agent.`,
      );
    }
    const exported = await jiti.import(resolve(file)).catch((cause: unknown) => {
      const { message, stack = message } = describeError(cause);
      const why = cause instanceof ErrandError ? message : stack.replace(/\n +at .*(node_modules|node:).*/g, "");
      throw new ErrandError("CANNOT_LOAD", `Cannot load ${file}: ${why}`, { cause });
    });
    const found = agentsIn(exported);
    if (found.length === 0) {
      throw new ErrandError("CANNOT_LOAD", `${file} exports no agent. Add: export default defineAgent({ … })`);
    }
    agents.push(...found);
  }
  return agents;
}

function agentsIn(exported: unknown): AgentDefinition[] {
  if (isAgent(exported)) return [exported];
  if (Array.isArray(exported)) return exported.filter(isAgent);
  if (!isObject(exported)) return [];
  const byDefault = agentsIn(exported.default);
  return byDefault.length > 0 ? byDefault : Object.values(exported).filter(isAgent);
}

function isAgent(value: unknown): value is AgentDefinition {
  return isObject(value) && (typeof value.run === "function" || typeof value.reply === "function");
}
