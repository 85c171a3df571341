import { statSync } from "node:fs";
import type { AgentDefinition } from "../agent/definition.ts";
import { prepareAgent } from "../agent/prepared-agent.ts";
import { ErrandError, invalidOptions } from "../protocol/errors.ts";
import { isObject } from "../protocol/json.ts";
import { loadModule } from "./user-modules.ts";

/** Each file's default export is an agent or an array of them. A file with none gives its named exports that are agents. */
export async function loadAgents(files: readonly string[]): Promise<AgentDefinition[]> {
  const agents: AgentDefinition[] = [];
  for (const file of files) agents.push(...(await loadFile(file)));
  return agents;
}

async function loadFile(file: string): Promise<AgentDefinition[]> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw invalidOptions(`There is no file ${file}. Name a .ts or .js file that exports an agent.`);
  }
  return loadModule(file, (exported) => {
    const found = agentsIn(exported);
    if (found.length === 0) {
      throw new ErrandError("CANNOT_LOAD", "It exports no agent. Add: export default defineAgent({ … })");
    }
    for (const agent of found) prepareAgent(agent);
    return found as AgentDefinition[];
  });
}

/** Every item of an array is meant to be served, so an invalid one is reported, not skipped. */
function agentsIn(exported: unknown): unknown[] {
  if (isAgent(exported)) return [exported];
  if (Array.isArray(exported)) return exported;
  if (!isObject(exported)) return [];
  const byDefault = agentsIn(exported.default);
  return byDefault.length > 0 ? byDefault : [...new Set(Object.values(exported).filter(isAgent))];
}

function isAgent(value: unknown): boolean {
  return (
    isObject(value) && (typeof value.run === "function" || typeof value.reply === "function" || isObject(value.turns))
  );
}
