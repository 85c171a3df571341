import { hash } from "node:crypto";
import type { Caller } from "../../protocol/caller.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import type { Holders } from "./settings.ts";

/** Looks up callers by token or key. It stores hashes, so that lookup timing does not leak a secret. */
export class SecretTable {
  readonly #callers = new Map<string, Caller>();

  constructor(noun: string, holders: Holders = {}) {
    for (const [subject, { secret, tenant, scopes }] of Object.entries(holders)) {
      for (const one of secret) {
        const other = this.find(one)?.subject ?? subject;
        if (other !== subject) {
          const message = `The callers ${quote(other)} and ${quote(subject)} have the same ${noun}. Give each its own.`;
          throw invalidOptions(message);
        }
        this.#callers.set(digest(one), { tenant, subject, scopes });
      }
    }
  }

  get isEmpty(): boolean {
    return this.#callers.size === 0;
  }

  find(secret: string | undefined): Caller | undefined {
    return secret === undefined ? undefined : this.#callers.get(digest(secret));
  }
}

function digest(secret: string): string {
  return hash("sha256", secret, "base64");
}
