import { hash } from "node:crypto";

export const CHECK = "check_task";
export const ANSWER = "answer_task";
export const CANCEL = "cancel_task";

/** Models accept tool names of at most 64 characters, fewer than MCP does, and hosts add the server's name. */
const MAX_NAME_LENGTH = 48;
const DIGEST_LENGTH = 8;
const VALID = /^[A-Za-z][\w-]*$/;

/**
 * Maps distinct skill ids to tool names. An id that is a valid name is kept. One that would clash gets a hash of
 * itself, so that names do not depend on the order of the card's skills.
 */
export function nameTools(ids: readonly string[]): Map<string, string> {
  const candidates = ids.map(plainName);
  // The SDK keeps its tools in a plain object, which already has keys such as "constructor".
  const taken = new Set([CHECK, ANSWER, CANCEL, ...Object.getOwnPropertyNames(Object.prototype)]);
  const names = new Map<string, string>();
  for (const [index, id] of ids.entries()) {
    const candidate = candidates[index] ?? "";
    const alone = candidates.indexOf(candidate) === candidates.lastIndexOf(candidate);
    if (candidate && candidate.length <= MAX_NAME_LENGTH && !taken.has(candidate) && (alone || candidate === id))
      names.set(id, candidate);
  }
  for (const name of names.values()) taken.add(name);
  for (const id of ids.filter((one) => !names.has(one))) {
    const stem = (plainName(id) || "skill").slice(0, MAX_NAME_LENGTH - DIGEST_LENGTH - 1);
    let name = id;
    do name = `${stem}_${hash("sha256", name).slice(0, DIGEST_LENGTH)}`;
    while (taken.has(name));
    taken.add(name);
    names.set(id, name);
  }
  return names;
}

function plainName(id: string): string {
  if (VALID.test(id)) return id;
  const words =
    id
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .match(/[A-Za-z\d]+/g) ?? [];
  const name = words.join("_");
  return /^\d/.test(name) ? `skill_${name}` : name;
}
