/** Sends one request for the app, and reports everything that happens to it. */
import { MAX_RESPONSE_DEPTH } from "../client/channel.ts";
import { type ManualLink, sendCall } from "../client/manual.ts";
import type { Tap } from "../client/tap.ts";
import type { WireEvent } from "../client/wire-event.ts";
import { type Call, httpRequestOf } from "../protocol/calls/call.ts";
import { checkCall, checkTarget } from "../protocol/calls/check-call.ts";
import { ErrandError, invalidOptions } from "../protocol/errors.ts";
import { parseExact, stringifyExact } from "../protocol/exact-json.ts";
import { findNonJson, isObject } from "../protocol/json.ts";
import { type Caller, type ExchangeEvent, LIMITS, type SendRequest } from "./api.ts";
import type { Callers, Destination } from "./callers.ts";
import { LineBuffer, type Write } from "./line-buffer.ts";
import { type Outbound, tapFor } from "./outbound.ts";

export class Exchange {
  readonly #link: ManualLink;
  readonly #callers: Callers;
  readonly #lineBuffer: LineBuffer;
  readonly #signal: AbortSignal;
  #wireBytesLeft = LIMITS.wireBytes;

  /** `signal` aborts when the app stops listening. */
  constructor(outbound: Outbound, callers: Callers, caller: Caller, write: Write, signal: AbortSignal) {
    this.#link = { ...outbound, tap: tapFor(outbound, caller, (event) => this.#onWire(event)) };
    this.#callers = callers;
    this.#lineBuffer = new LineBuffer(write);
    this.#signal = signal;
  }

  /** `contract` returns the differences between a response and the document's schema. */
  send(request: SendRequest, contract?: (response: unknown) => string[]): Promise<void> {
    return this.#runAndReportEnd(async () => {
      const call = callOf(request);
      const requestAuth = await this.#callers.authFor(request.caller, this.#destination(request));
      const verbatim = isSentWhole(call) ? request.body : undefined;
      const replies = sendCall(this.#link, call, { ...requestAuth, verbatim, signal: this.#signal });
      try {
        for (let events = 1, bytes = 0; ; events++) {
          const { done, value } = await replies.next();
          if (done) return value;
          if (events > LIMITS.streamEvents || bytes > LIMITS.streamBytes) throw streamTooLarge();
          if (value.error?.code === "UNAUTHENTICATED") requestAuth.refuse?.();
          const schemaViolations = value.error ? undefined : contract?.(value.json);
          value.breaches.push(...(schemaViolations ?? []));
          // Most responses are what `JSON.stringify` would write, and then the text need not be repeated.
          if (value.source === JSON.stringify(value.json)) value.source = undefined;
          const fitsContract = schemaViolations && schemaViolations.length === 0;
          // The line holds the content as an envelope, in the shape of 1.0, and perhaps as text.
          bytes += (await this.#report({ reply: value, at: Date.now(), fitsContract })) / (value.source ? 3 : 2);
        }
      } finally {
        await replies.return([]);
      }
    });
  }

  /** Gets a token, and sends nothing to the agent. */
  signIn(request: SendRequest): Promise<void> {
    return this.#runAndReportEnd(async () => {
      await this.#callers.authFor(request.caller, { ...this.#destination(request), signInAgain: true });
      return [];
    });
  }

  #destination(request: SendRequest): Destination {
    const problem = checkTarget(request);
    if (problem) throw invalidOptions(problem);
    // Not masked, because the link must work even if the client id is a secret variable.
    const onPrompt: Destination["onPrompt"] = (prompt) => void this.#lineBuffer.add(JSON.stringify({ prompt }));
    return {
      url: new URL(request.endpoint),
      binding: request.binding,
      link: this.#link,
      signal: this.#signal,
      onPrompt,
    };
  }

  async #runAndReportEnd(work: () => Promise<string[]>): Promise<void> {
    const end = await work().then(
      (breaches) => ({ breaches }),
      (error: unknown) => ({ breaches: [], failure: explain(error) }),
    );
    await this.#report({ end: { ...end, at: Date.now() } });
    await this.#lineBuffer.flush();
  }

  #onWire(wire: WireEvent): void {
    if (wire.kind !== "data") return void this.#report({ wire });
    if (this.#wireBytesLeft <= 0) return;
    const kept = wire.text.slice(0, this.#wireBytesLeft);
    this.#wireBytesLeft -= kept.length;
    const note = this.#wireBytesLeft > 0 ? "" : `\n[Only the first ${LIMITS.wireBytes / 2 ** 20} MiB are shown here.]`;
    void this.#report({ wire: { ...wire, text: kept + note } });
  }

  /** Reports an event with secrets masked, as an agent may echo one anywhere. Resolves to the size that it wrote. */
  async #report(event: ExchangeEvent): Promise<number> {
    const { tap } = this.#link;
    const plain = "reply" in event && event.reply.source ? stringifyExact(event) : JSON.stringify(event);
    // Fast path: the tap also finds JSON-escaped secrets, so only the rare line that has one is masked string by
    // string.
    const json = tap.redact(plain) === plain ? plain : toRedactedJson(event, tap);
    await this.#lineBuffer.add(json);
    return json.length;
  }
}

/**
 * Serializes an event with secrets masked. In a result only whole secrets are masked. Other text, including a
 * violation, may quote a truncated one.
 */
function toRedactedJson(event: ExchangeEvent, tap: Tap): string {
  const stringify = (value: unknown, redact: (text: string) => string): string =>
    stringifyExact(value, undefined, redact);
  if (!("reply" in event) || event.reply.error) return stringify(event, (text) => tap.redact(text));
  const breaches = event.reply.breaches.map((breach) => tap.redact(breach));
  return stringify({ ...event, reply: { ...event.reply, breaches } }, (text) => tap.redactInData(text));
}

/** HTTP+JSON may move fields from the body into the path. Any other body is sent as it was typed. */
function isSentWhole(call: Call): boolean {
  if (call.binding !== "HTTP+JSON" || !isObject(call.body)) return true;
  return Object.keys(JSON.parse(httpRequestOf(call).body ?? "{}")).length === Object.keys(call.body).length;
}

function callOf({ version, binding, endpoint, method, body: text, raw }: SendRequest): Call {
  const call: Call = { version, binding, endpoint, method, body: undefined };
  try {
    call.body = parseExact(text);
  } catch (error) {
    if (!raw) throw invalidOptions(`The body is not JSON: ${(error as Error).message}`);
  }
  // A body that nests too deeply to serialize again is sent exactly as it was typed.
  if (raw && findNonJson(call.body ?? null, MAX_RESPONSE_DEPTH)) call.body = undefined;
  const problems = raw ? [] : checkCall(call);
  if (problems.length > 0) throw invalidOptions(problems.map(({ message }) => message).join(" "));
  return call;
}

function streamTooLarge(): ErrandError {
  const limit = `${LIMITS.streamEvents.toLocaleString("en")} events or ${LIMITS.streamBytes / 2 ** 20} MiB`;
  return new ErrandError("TOO_LARGE", `The stream is over the limit of ${limit}, so the workbench disconnected.`);
}

/** Removes advice about client options that the app does not have. */
function explain(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return message.replace(" If it is meant to be that large, raise maxResponseBytes.", "");
}
