/** Several definitions with one id are versions of one agent. The first takes new tasks. */

import { invalidOptions } from "../protocol/errors.ts";
import { quote } from "../protocol/json.ts";
import { type PreparedAgent, prepareAgent } from "./prepared-agent.ts";

/** Returns one agent for each id, with its other versions in `older`. */
export function prepareAgents(definitions: readonly unknown[]): PreparedAgent[] {
  const byId = new Map<string, PreparedAgent>();
  for (const agent of definitions.map(prepareAgent)) {
    const first = byId.get(agent.id);
    byId.set(agent.id, first ? withOlder(first, [...first.older, agent]) : agent);
  }
  return [...byId.values()];
}

export function withOlder(agent: PreparedAgent, older: readonly PreparedAgent[]): PreparedAgent {
  const twin = older.find(({ version }, at) => [agent, ...older.slice(0, at)].some((one) => one.version === version));
  if (!twin) return { ...agent, older };
  const fix = `Give ${quote(twin.definition.name)} another name or id, or another version if it is the same agent.`;
  throw invalidOptions(`Two agents have the id ${quote(twin.id)} and the version ${quote(twin.version)}. ${fix}`);
}

/** The code that runs a task here: that of its version, or else the newest. */
export function codeFor(
  agents: ReadonlyMap<string, PreparedAgent>,
  task: { agent: string; agentVersion?: string },
): PreparedAgent | undefined {
  const newest = agents.get(task.agent);
  return newest?.older.find(({ version }) => version === task.agentVersion) ?? newest;
}

export function versionsOf(agent: PreparedAgent): string[] {
  return [agent, ...agent.older].map(({ version }) => version);
}
