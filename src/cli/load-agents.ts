import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { createJiti, type Jiti } from "jiti";
import * as errand from "../index.ts";
import { ErrandError } from "../protocol/errors.ts";
import { isObject } from "../protocol/json.ts";
import type { AgentDefinition } from "../runtime/agent.ts";
import { prepareAgent } from "../runtime/prepared-agent.ts";
import { describeError } from "../telemetry/log.ts";
import { pinOwnPackage } from "./own-package.ts";

/** Each file's default export is an agent or an array of them. A file with none gives its named exports that are agents. */
export async function loadAgents(files: readonly string[]): Promise<AgentDefinition[]> {
  // jiti resolves the imports of the files that it compiles, and leaves plain JavaScript to Node.
  pinOwnPackage();
  const jiti = createJiti(import.meta.url, { virtualModules: { errand }, interopDefault: false, sourceMaps: true });
  const agents: AgentDefinition[] = [];
  for (const file of files) agents.push(...(await loadFile(jiti, file)));
  return agents;
}

async function loadFile(jiti: Jiti, file: string): Promise<AgentDefinition[]> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new ErrandError("INVALID_OPTIONS", `There is no file ${file}. Name a .ts or .js file that exports an agent.`);
  }
  try {
    // Node would read it all the same, with other letters in the agent's name and so in its id.
    if (!isUtf8(readFileSync(file))) throw new ErrandError("CANNOT_LOAD", "It is not in UTF-8. Save it as UTF-8.");
    const found = agentsIn(await jiti.import(resolve(file)));
    if (found.length === 0) {
      throw new ErrandError("CANNOT_LOAD", "It exports no agent. Add: export default defineAgent({ … })");
    }
    for (const agent of found) prepareAgent(agent);
    return found as AgentDefinition[];
  } catch (cause) {
    const why = cause instanceof ErrandError ? cause.message : withUsersFrames(cause);
    throw new ErrandError("CANNOT_LOAD", `Cannot load ${file}: ${why}`, { cause });
  }
}

function withUsersFrames(error: unknown): string {
  const { message, stack = message } = describeError(error);
  const foreign = ["node_modules", "node:", new URL("..", import.meta.url).href];
  const isForeignFrame = (line: string): boolean => /^ +at /.test(line) && foreign.some((part) => line.includes(part));
  return stack
    .split("\n")
    .filter((line) => !isForeignFrame(line))
    .join("\n");
}

/** All of an array is meant to be served, so what is wrong with an item is told and not passed over. */
function agentsIn(exported: unknown): unknown[] {
  if (isAgent(exported)) return [exported];
  if (Array.isArray(exported)) return exported;
  if (!isObject(exported)) return [];
  const byDefault = agentsIn(exported.default);
  return byDefault.length > 0 ? byDefault : [...new Set(Object.values(exported).filter(isAgent))];
}

function isAgent(value: unknown): boolean {
  return isObject(value) && (typeof value.run === "function" || typeof value.reply === "function");
}
