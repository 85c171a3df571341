import type { Settings } from "./settings.ts";

/** One thing that went over the wire. Those of one request share its `exchange`. */
export type WireEvent = { exchange: number; at: number } & WireDetail;

export type WireDetail =
  /** On gRPC the `body` and each `text` are the message as JSON, and `method` is "gRPC". */
  | { kind: "request"; method: string; url: string; headers: Record<string, string>; body?: string }
  | { kind: "response"; status: number; headers: Record<string, string> }
  /** A whole body, or whole lines of a stream. */
  | { kind: "data"; text: string }
  | { kind: "end"; error?: string };

const MASK = "***";
const SECRET_NAME = /auth|cookie|token|secret|passw|credential|signature|(^|[-_]|api)key$/i;
/** A page token is a cursor, and the challenge is public. */
const HARMLESS = /page_?token|^www-authenticate$/i;
const JSON_SECRET =
  /("[\w-]{0,40}(?:token|secret|password|credentials?|api[-_]?key|authorization)"\s{0,9}:\s{0,9}")[^"\\]*(?:\\.[^"\\]*)*/gi;
/** Shorter values would be found in ordinary text. */
const SHORTEST_SECRET = 8;
const MOST_SECRETS = 64;

let exchanges = 0;

/** Reports traffic to `onWire`, and keeps the client's secrets out of it and out of error messages. */
export class Tap {
  readonly #listener: Settings["onWire"];
  readonly #ownHeaders: string[];
  readonly #secrets = new Set<string>();

  constructor({ onWire, headers = {} }: Settings) {
    this.#listener = onWire;
    this.#ownHeaders = Object.keys(headers).map((name) => name.toLowerCase());
  }

  /** Begins an exchange, and returns what reports the rest of it: nothing when nobody listens. */
  open(request: Extract<WireDetail, { kind: "request" }>): ((detail: WireDetail) => void) | undefined {
    for (const [name, value] of Object.entries(request.headers)) if (isSecret(name)) this.#remember(value);
    const listener = this.#listener;
    if (!listener) return undefined;
    const exchange = ++exchanges;
    const report = (detail: WireDetail): void => listener({ exchange, at: Date.now(), ...this.#mask(detail) });
    report(request);
    return report;
  }

  /** For text from the other side, which may echo a credential. */
  conceal(text: string): string {
    let concealed = text;
    for (const secret of this.#secrets) concealed = concealed.replaceAll(secret, MASK);
    return concealed;
  }

  #remember(value: string): void {
    const secret = value.replace(/^\w+ +/, "");
    if (secret.length < SHORTEST_SECRET) return;
    // The latest is kept longest, as tokens rotate.
    this.#secrets.delete(secret);
    this.#secrets.add(secret);
    const [oldest = ""] = this.#secrets;
    if (this.#secrets.size > MOST_SECRETS) this.#secrets.delete(oldest);
  }

  #mask(detail: WireDetail): WireDetail {
    const body = (text: string): string =>
      this.conceal(text).replace(JSON_SECRET, (all, start: string) => (HARMLESS.test(start) ? all : start + MASK));
    if (detail.kind === "data") return { ...detail, text: body(detail.text) };
    if (detail.kind === "end")
      return detail.error === undefined ? detail : { ...detail, error: this.conceal(detail.error) };
    const masked = Object.entries(detail.headers).map(([name, value]) => {
      const hidden = isSecret(name) || this.#ownHeaders.includes(name);
      return [name, hidden ? `${/^(Bearer|Basic) /i.exec(value)?.[0] ?? ""}${MASK}` : this.conceal(value)];
    });
    const headers = Object.fromEntries(masked);
    if (detail.kind === "response") return { ...detail, headers };
    return { ...detail, url: maskUrl(detail.url), headers, body: detail.body && body(detail.body) };
  }
}

function isSecret(name: string): boolean {
  return SECRET_NAME.test(name) && !HARMLESS.test(name);
}

/** A URL without its password, and without the values of the query parameters that look like secrets. */
export function maskUrl(url: string): string {
  return url
    .replace(/\/\/[^/@]*@/, `//${MASK}@`)
    .replace(/(?<=[?&])([^=&#?]+)=[^&#]*/g, (all, name: string) =>
      isSecret(name) || /^(sig|code)$/.test(name) ? `${name}=${MASK}` : all,
    );
}
