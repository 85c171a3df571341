import type { Caller } from "../protocol/caller.ts";
import type { PreparedAgent } from "./prepared-agent.ts";

/** Only this many of a message's `referenceTaskIds` are looked up. */
export const MAX_REFERENCES = 100;

export function missingScopes({ scopes }: Caller, needed: readonly string[]): string[] {
  return needed.filter((scope) => !scopes.includes(scope));
}

/** The skills whose scopes the caller lacks. */
export function closedSkills({ skills }: PreparedAgent, caller: Caller): string[] {
  return [...skills].filter(([, { scopes }]) => missingScopes(caller, scopes).length > 0).map(([id]) => id);
}
