import { hash } from "node:crypto";
import { A2AError, ErrandError } from "../protocol/errors.ts";
import { quote } from "../protocol/json.ts";
import { ANONYMOUS, type Caller, DEFAULT_TENANT } from "../store/records.ts";

/** The rule that a token breaks, if any. It never repeats the token. */
export function tokenFault(token: unknown): string | undefined {
  if (typeof token !== "string") return "must be a string";
  if (token.length < 32) return "must be at least 32 characters long; `openssl rand -hex 32` makes one";
  return /^[!-~]*$/.test(token) ? undefined : "must be ASCII with no spaces, as it travels in a header";
}

/** Tells who is calling. With no tokens, everyone is the same anonymous caller. */
export class Authenticator {
  /** By the token's digest, so that the time of a lookup says nothing about a token. */
  readonly #callers = new Map<string, Caller>();
  readonly required: boolean;

  constructor(tokens: Readonly<Record<string, readonly string[]>>) {
    this.required = Object.keys(tokens).length > 0;
    for (const [subject, own] of Object.entries(tokens)) {
      for (const token of own) {
        const other = this.#callers.get(digest(token))?.subject ?? subject;
        if (other !== subject) {
          const message = `The callers ${quote(other)} and ${quote(subject)} have the same token. Give each its own.`;
          throw new ErrandError("INVALID_OPTIONS", message);
        }
        this.#callers.set(digest(token), { tenant: DEFAULT_TENANT, subject, scopes: [] });
      }
    }
  }

  identify(authorization: string | undefined): Caller {
    if (!this.required) return ANONYMOUS;
    const token = /^Bearer +(\S+)$/i.exec(authorization?.trim() ?? "")?.[1];
    const caller = token === undefined ? undefined : this.#callers.get(digest(token));
    if (caller) return caller;
    const problem = token === undefined ? "The request has no bearer token" : "The bearer token is not valid";
    throw new A2AError("UNAUTHENTICATED", `${problem}. Send one in the header "Authorization: Bearer <token>".`);
  }
}

function digest(token: string): string {
  return hash("sha256", token, "base64");
}
