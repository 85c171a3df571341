import { A2AError } from "../protocol/errors.ts";
import type { Settings } from "./settings.ts";
import type { WireDetail } from "./wire-event.ts";

export const MASK = "***";
const SECRET_NAME =
  /auth(?!or(?!i[sz]))|cookie|token(?!i[sz])|secret(?!ar)|passw|credential|signature|(^|[-_]|api|access|private)key$/i;
const CREDENTIAL_NAME =
  /^((proxy-)?authorization|cookie)$|(token|secret|password|(api|secret|secret[-_]access|private)[-_]?key)$/i;
/** Names that look secret but are not: cursors, counts, keys that only identify, and the authentication challenge. */
const HARMLESS =
  /page[-_]?token|(max|input|output|total)[-_]?tokens|tokens?[-_](count|limit|type)|(idempoten(cy|t)|partition|cache|sort|public|dedup(lication)?)[-_]key$|^www-authenticate$/i;
const JSON_SECRET =
  /("[\w-]{0,40}(?:token|secret|password|credentials?|api[-_]?key|authorization)"\s{0,9}:\s{0,9}")[^"\\]*(?:\\.[^"\\]*)*/gi;
const JSON_URL = /("ur[il]"\s{0,9}:\s{0,9}")([^"\\]{1,4096})/g;
/** Shorter values are not masked, because they could occur in ordinary text. */
export const MIN_SECRET_LENGTH = 8;
/** A prefix of this length identifies a secret whose end has been cut off. */
const SECRET_PREFIX_LENGTH = 16;
const MAX_SECRETS = 64;

let exchanges = 0;

/** Overrides the guess from a name that a value is secret. */
interface MaskRules {
  /** The headers, in lower case, that are not secret. */
  plainHeaders?: string[];
  /** Whether a JSON field that is named like a secret holds one. */
  holdsSecret?(name: string, value: string): boolean;
}

/** Reports traffic to `onWire`, and keeps the client's secrets out of it and out of error messages. */
export class Tap {
  readonly #listener: Settings["onWire"];
  readonly #ownHeaders: string[];
  /** Secrets from the options, which cannot be recognised by a header's name. */
  readonly #optionSecrets: string[];
  readonly #secrets = new Map<string, { inText: RegExp; whole: RegExp }>();

  readonly #rules: MaskRules;

  constructor({ onWire, headers = {}, apiKey, oauth }: Settings, rules: MaskRules = {}) {
    this.#rules = rules;
    this.#listener = onWire;
    this.#ownHeaders = Object.keys(headers).map((name) => name.toLowerCase());
    this.#optionSecrets = [apiKey, oauth?.clientSecret].filter((secret) => secret !== undefined);
  }

  /**
   * Reports a request, and returns a function that reports the rest of the exchange. `undefined` if there is no
   * listener.
   */
  open(request: Extract<WireDetail, { kind: "request" }>): ((detail: WireDetail) => void) | undefined {
    for (const [name, value] of Object.entries(request.headers)) {
      if ((isCredential(name) && this.#isNamedSecret(name)) || this.#ownHeaders.includes(name)) this.remember(value);
    }
    for (const secret of this.#optionSecrets) this.remember(secret);
    const listener = this.#listener;
    if (!listener) return undefined;
    const exchange = ++exchanges;
    const report = (detail: WireDetail): void => {
      try {
        listener({ exchange, at: Date.now(), ...this.#mask(detail) });
      } catch {
        // An error in the listener must not fail the call.
      }
    };
    report(request);
    return report;
  }

  /** Masks secrets in text from the server, which may echo a credential. */
  redact(text: string): string {
    return [...this.#secrets.values()].reduce((rest, { inText }) => rest.replace(inText, MASK), text);
  }

  /**
   * Masks secrets in data. Only whole secrets are masked, because other values may start the same way, as all JWTs of
   * one issuer do.
   */
  redactInData(text: string): string {
    return [...this.#secrets.values()].reduce((rest, { whole }) => rest.replace(whole, MASK), text);
  }

  /** Masks secrets in an agent's error, and appends `hint` to its message. */
  redactError({ code, message, violations, metadata, retryAfter }: A2AError, hint = ""): A2AError {
    return new A2AError(code, this.redact(message) + hint, {
      violations: violations.map(({ field, description }) => ({ field, description: this.redact(description) })),
      metadata: Object.fromEntries(Object.entries(metadata).map(([key, value]) => [key, this.redact(value)])),
      retryAfter,
    });
  }

  #isNamedSecret(header: string): boolean {
    return isSecret(header) && !this.#rules.plainHeaders?.includes(header);
  }

  #hides(header: string, value: string): boolean {
    return this.#isNamedSecret(header) || this.#ownHeaders.includes(header) || this.#optionSecrets.includes(value);
  }

  /** Masks this value from now on. */
  remember(value: string): void {
    const secret = value.replace(/^\w+ +/, "");
    if (secret.length < MIN_SECRET_LENGTH) return;
    // Move it to the end, so that the oldest secret is evicted first as tokens rotate.
    const patterns = this.#secrets.get(secret) ?? { inText: secretPattern(secret), whole: wholeSecretPattern(secret) };
    this.#secrets.delete(secret);
    this.#secrets.set(secret, patterns);
    const [oldest = ""] = this.#secrets.keys();
    if (this.#secrets.size > MAX_SECRETS) this.#secrets.delete(oldest);
  }

  #mask(detail: WireDetail): WireDetail {
    const field = (value: string, name: string): string =>
      this.#rules.holdsSecret?.(name, value) === false ? value : MASK;
    const body = (text: string): string => maskLinks(maskJson(this.redact(text), field));
    if (detail.kind === "data") return { ...detail, text: body(detail.text) };
    if (detail.kind === "end")
      return detail.error === undefined ? detail : { ...detail, error: this.redact(detail.error) };
    const masked = Object.entries(detail.headers).map(([name, value]) => {
      return [
        name,
        this.#hides(name, value) ? `${/^(Bearer|Basic) /i.exec(value)?.[0] ?? ""}${MASK}` : this.redact(value),
      ];
    });
    const headers = Object.fromEntries(masked);
    if (detail.kind === "response") return { ...detail, headers };
    return { ...detail, url: this.redact(maskUrl(detail.url)), headers, body: detail.body && body(detail.body) };
  }
}

/** A pattern that matches a secret as it is, escaped for JSON or for a URL, or truncated. */
export function secretPattern(secret: string): RegExp {
  const characters = Array.from(secret, spellingsOf);
  const [start, rest] = [
    characters.slice(0, SECRET_PREFIX_LENGTH).join(""),
    characters.slice(SECRET_PREFIX_LENGTH).join(""),
  ];
  return new RegExp(`${start}(?:${rest}|[^\\s"]*)`, "g");
}

function wholeSecretPattern(secret: string): RegExp {
  return new RegExp(Array.from(secret, spellingsOf).join(""), "g");
}

/** A pattern for one character. JSON within JSON doubles the backslashes before it. */
function spellingsOf(character: string): string {
  if (/\w/.test(character)) return character;
  const hex = (code: number, digits: number): string => code.toString(16).padStart(digits, "0");
  const units = character.split("").map((unit) => `u${hex(unit.charCodeAt(0), 4)}`);
  const letters = /^"\\([a-z])"$/.exec(JSON.stringify(character))?.slice(1) ?? units;
  const inJson = letters.map((letter) => `\\\\{1,8}${letter}`).join("");
  const inUrl = Array.from(new TextEncoder().encode(character), (byte) => `%${hex(byte, 2)}`).join("");
  return `(?:\\\\{0,7}\\${units.join("\\")}|${inJson}|${inUrl}|${inUrl.toUpperCase()})`;
}

/** Whether the name of a header, a variable or a parameter says that its value is a credential. */
export function isCredential(name: string): boolean {
  return CREDENTIAL_NAME.test(name);
}

/** Whether a value with this name may be a secret. It is a guess, so use it for logs and errors, never for data. */
export function isSecret(name: string): boolean {
  return SECRET_NAME.test(name) && !HARMLESS.test(name);
}

/**
 * Replaces the value of each field that is named like a secret with the result of `mask`. The JSON may be incomplete.
 */
export function maskJson(text: string, mask: (value: string, name: string) => string = () => MASK): string {
  return text.replace(JSON_SECRET, (all, start: string) =>
    HARMLESS.test(start) ? all : start + mask(all.slice(start.length), start.split('"')[1] ?? ""),
  );
}

/** Whoever has a stored file's signed link can read the file. */
function maskLinks(json: string): string {
  return json.replace(JSON_URL, (_, start: string, url: string) => start + maskUrl(url));
}

/** A URL without its password, and without the values of the query parameters that look like secrets. */
export function maskUrl(url: string, mask: (value: string) => string = () => MASK): string {
  return url
    .replace(/\/\/([^/@]*)@/, (_, user: string) => `//${mask(user)}@`)
    .replace(/(?<=[?&])([^=&#?]+)=([^&#]*)/g, (all, name: string, value: string) =>
      isSecret(name) || /^(sig|code)$/.test(name) ? `${name}=${mask(value)}` : all,
    );
}
