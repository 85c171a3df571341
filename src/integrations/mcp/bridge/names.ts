import { hash } from "node:crypto";

export const CHECK = "check_task";
export const ANSWER = "answer_task";
export const CANCEL = "cancel_task";

/** Models take fewer characters than MCP allows, and at most 64, to which hosts add the server's name. */
const LONGEST = 48;
const DIGEST = 8;
const VALID = /^[A-Za-z][\w-]*$/;

/**
 * A tool's name for each of these different ids. An id that is a valid name keeps it, and one that would clash gets a
 * digest of itself, so that the order of a card's skills decides nothing.
 */
export function nameTools(ids: readonly string[]): Map<string, string> {
  const wishes = ids.map(plainName);
  // The SDK keeps its tools in a plain object, where "constructor" is there already.
  const taken = new Set([CHECK, ANSWER, CANCEL, ...Object.getOwnPropertyNames(Object.prototype)]);
  const names = new Map<string, string>();
  for (const [index, id] of ids.entries()) {
    const wish = wishes[index] ?? "";
    const alone = wishes.indexOf(wish) === wishes.lastIndexOf(wish);
    if (wish && wish.length <= LONGEST && !taken.has(wish) && (alone || wish === id)) names.set(id, wish);
  }
  for (const name of names.values()) taken.add(name);
  for (const id of ids.filter((one) => !names.has(one))) {
    const stem = (plainName(id) || "skill").slice(0, LONGEST - DIGEST - 1);
    let name = id;
    do name = `${stem}_${hash("sha256", name).slice(0, DIGEST)}`;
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
