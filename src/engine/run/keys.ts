/** An operation's key is `kind:name#occurrence`, followed by `/digest` for a step that has an `input`. It is part of the stored format. */
import { quote } from "../../protocol/json.ts";

export interface KeyParts {
  kind: string;
  name: string;
  occurrence: number;
  /** The digest of a step's input. */
  input?: string;
}

export function writeKey({ kind, name, occurrence, input }: KeyParts): string {
  return `${kind}:${name}#${occurrence}${input === undefined ? "" : `/${input}`}`;
}

export function readKey(key: string): KeyParts {
  const [, kind = key, name = "", occurrence = "1", input] = /^(\w+):(.*)#(\d+)(?:\/([\w-]+))?$/s.exec(key) ?? [];
  return { kind, name, occurrence: Number(occurrence), input };
}

/** `step:book#2` reads as `step "book" (call 2)`. */
export function describeKey(key: string): string {
  const { kind, name, occurrence } = readKey(key);
  return `${kind}${name && ` ${quote(name)}`}${occurrence === 1 ? "" : ` (call ${occurrence})`}`;
}
