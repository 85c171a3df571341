import { hash } from "node:crypto";
import { ErrandError } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import { withoutLinkSecrets } from "../../protocol/secret-links.ts";
import type { Part } from "../../protocol/types.ts";
import type { ErrorDescription, Logger } from "../../telemetry/log.ts";
import type { Environment } from "../environment.ts";
import type { Owner } from "../records/task.ts";
import { scanned } from "../scan.ts";

/** A shorter credential is not masked, because it would match unrelated text. */
const MIN_MASKED_LENGTH = 8;
export const MASK = "[credential]";

/** Masks the run's credentials in everything that leaves the run, and passes outgoing parts to `scan`. */
export class Redactor {
  readonly #env: Environment;
  readonly #owner: Owner & { taskId: string };
  readonly #encodings = new Set<string>();
  /** The secret of each of the run's links, and what stands for it in the journal. */
  #links: Map<string, string> | undefined;

  constructor(env: Environment, owner: Owner & { taskId: string }) {
    this.#env = env;
    this.#owner = owner;
  }

  guard(given: string): void {
    const credential = given.trim();
    if (credential.length < MIN_MASKED_LENGTH) return;
    const asJson = JSON.stringify(credential).slice(1, -1);
    const inQuery = new URLSearchParams({ "": credential }).toString().slice(1);
    const inPath = encodeURIComponent(Buffer.from(credential).toString());
    for (const encoding of [credential, asJson, inQuery, inPath]) this.#encodings.add(encoding);
  }

  guardLink(secret: string): void {
    this.#links = (this.#links ?? new Map()).set(secret, placeholderFor(secret));
  }

  get hasLinks(): boolean {
    return this.#links !== undefined;
  }

  /** A result may echo a link, as a provider's response does. It is stored without, and `withLinks` puts it back. */
  withoutLinks<Value>(value: Value): Value {
    return this.#links ? replaceAll(value, [...this.#links]) : value;
  }

  withLinks<Value>(value: Value): Value {
    if (!this.#links) return value;
    return replaceAll(
      value,
      Array.from(this.#links, ([secret, placeholder]) => [placeholder, secret]),
    );
  }

  /** A copy of a JSON value with every credential and link masked. */
  mask<Value>(value: Value): Value {
    return this.withoutCredentials(this.#links ? withoutLinkSecrets(value) : value);
  }

  withoutCredentials<Value>(value: Value): Value {
    if (this.#encodings.size === 0 || value === undefined) return value;
    const clean = (text: string): string =>
      [...this.#encodings].reduce((rest, encoding) => maskTruncated(rest.replaceAll(encoding, MASK), encoding), text);
    return JSON.parse(JSON.stringify(value), (_key, inner: unknown) => {
      if (typeof inner === "string") return clean(inner);
      if (typeof inner === "number") return this.#encodings.has(String(inner)) ? MASK : inner;
      return isObject(inner) ? Object.fromEntries(Object.entries(inner).map(([key, one]) => [clean(key), one])) : inner;
    });
  }

  /** Throws if a result holds a credential. Masking it would change the value that the code gets. */
  checkResult(value: unknown, label: string): void {
    if (this.#encodings.size === 0 || JSON.stringify(this.withoutCredentials(value)) === JSON.stringify(value)) return;
    const message = `The result of ${label} holds a credential, which would put it in the journal. Leave it out.`;
    throw new ErrandError("CREDENTIAL_LEAK", message);
  }

  /** Returns a promise only if there is a `scan`. A child may be given an event's URL, to call back on. */
  parts(parts: Part[], to: "caller" | "child" = "caller"): Part[] | Promise<Part[]> {
    const masked = to === "child" ? this.withoutCredentials(parts) : this.mask(parts);
    return this.#env.scan ? scanned(this.#env, "outgoing", this.#owner, masked) : masked;
  }

  get log(): Logger {
    const { log, captureContent } = this.#env;
    const at = (level: keyof Logger) => (fields: { error?: ErrorDescription }, message: string) => {
      const { error } = fields;
      log[level](
        this.mask(error && !captureContent ? { ...fields, error: withoutChildMessage(error) } : fields),
        message,
      );
    };
    return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
  }
}

/** No caller can guess it, so none can have a secret put into text of their own. */
export function placeholderFor(secret: string): string {
  return `hidden-${hash("sha256", secret).slice(0, 24)}`;
}

/** For texts that JSON does not escape. */
function replaceAll<Value>(value: Value, pairs: [from: string, to: string][]): Value {
  const json = JSON.stringify(value);
  if (json === undefined) return value;
  const changed = pairs.reduce((rest, [from, to]) => rest.replaceAll(from, to), json);
  return changed === json ? value : JSON.parse(changed);
}

/** What follows the colon in a `DelegationError` is the child's own status message. */
function withoutChildMessage({ name, message, stack, cause }: ErrorDescription): ErrorDescription {
  const inner = cause && { cause: withoutChildMessage(cause) };
  return name === "DelegationError"
    ? { name, message: message.replace(/: .*/s, ".") }
    : { name, message, stack, ...inner };
}

/** Masks the start of a credential that an error message has truncated with "…". */
function maskTruncated(text: string, credential: string): string {
  if (!text.includes("…")) return text;
  const start = credential.slice(0, MIN_MASKED_LENGTH);
  const cut = (piece: string): string => {
    for (let at = piece.indexOf(start, piece.length - credential.length); at >= 0; at = piece.indexOf(start, at + 1)) {
      if (credential.startsWith(piece.slice(at))) return piece.slice(0, at) + MASK;
    }
    return piece;
  };
  return text
    .split("…")
    .map((piece, index, all) => (index < all.length - 1 ? cut(piece) : piece))
    .join("…");
}
