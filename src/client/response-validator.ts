/** Parses the response to a call, and reports where it breaks the specification. */
import { z } from "zod";
import { looksLikeCard, readCard } from "../card/read.ts";
import { type Call, operationOf } from "../protocol/calls/call.ts";
import { problemsOf } from "../protocol/calls/check-call.ts";
import { resultShape } from "../protocol/calls/shapes.ts";
import type { A2AError, A2AErrorCode } from "../protocol/errors.ts";
import { marked, parseExact, unmarked } from "../protocol/exact-json.ts";
import { findNonJson, isObject, tryParseJson } from "../protocol/json.ts";
import { isStreaming, type Method } from "../protocol/methods.ts";
import { RESPONSES } from "../protocol/responses.ts";
import { StreamOrder } from "../protocol/stream-order.ts";
import type { StreamResponse } from "../protocol/types.ts";
import { fromV03Result } from "../protocol/v03/calls.ts";
import { MAX_RESPONSE_DEPTH } from "./channel.ts";
import type { HttpResponse } from "./transports/http.ts";
import { fromHttp, fromJsonRpc, fromRest } from "./transports/remote-errors.ts";

/** A response, or one event of a stream. */
export interface Reply {
  /** The whole envelope. */
  json?: unknown;
  /** The raw text, instead of `json`, if the response is not JSON. */
  text?: string;
  /** The text of `json` as it arrived, over HTTP. */
  source?: string;
  /** The result in the shape of 1.0, if it can be read at all. */
  value?: unknown;
  /** The SSE event's id. */
  id?: string;
  error?: { code: A2AErrorCode; message: string };
  /** Violations of the specification, each as a sentence. */
  breaches: string[];
}

/** Protobuf cannot distinguish these values from absent ones. */
const EMPTY_PAGE = { tasks: [], nextPageToken: "", pageSize: 0, totalSize: 0 };

/** A data part that is just a number. Reading copies the part, which would lose the digits. */
const BARE_NUMBER = /"(data|value)"\s*:\s*-?\d/;

export class ResponseValidator {
  readonly #call: Call;
  readonly #operation: Method | undefined;
  readonly #order = new StreamOrder();
  /** The kind of the last reply. */
  #lastReply: "nothing" | "event" | "other" = "nothing";

  constructor(call: Call) {
    this.#call = call;
    this.#operation = operationOf(call);
  }

  http(text: string, response: HttpResponse): Reply {
    this.#lastReply = "other";
    const json = parse(text);
    const isEvent = response.type === "text/event-stream";
    const isRpc = this.#call.binding === "JSONRPC";
    // A malformed error still counts as an error.
    if (isObject(json) && (isObject(json.error) || (json.error && response.status < 300))) {
      const errorBody = isObject(json.error) ? json.error : { message: json.error };
      const error = isRpc ? fromJsonRpc(errorBody, response) : fromRest(errorBody, response, false);
      const silent =
        !isRpc && !isEvent && response.status < 300 ? [`The error came with HTTP ${response.status}.`] : [];
      return { json, error: summary(error), breaches: isRpc ? this.#envelopeBreaches(json) : silent };
    }
    const mayBeEmpty = !isRpc && text.trim() === "" && this.#operation === "DeleteTaskPushNotificationConfig";
    if (response.status >= 300 || (json === undefined && !mayBeEmpty)) {
      const error = summary(fromHttp(response, text, "an A2A response"));
      const breaches = response.status < 300 ? [`It is not JSON of at most ${MAX_RESPONSE_DEPTH} levels.`] : [];
      return json === undefined ? { text, error, breaches } : { json, error, breaches };
    }
    const result = isRpc ? (isObject(json) ? json.result : undefined) : json;
    const { value, breaches } = this.#read(result, isEvent, BARE_NUMBER.test(text));
    const framing = mayBeEmpty ? [] : this.#framingBreaches(response.type);
    return { json, value, breaches: [...(isRpc ? this.#envelopeBreaches(json) : []), ...framing, ...breaches] };
  }

  grpc(json: unknown, isEvent: boolean): Reply {
    this.#lastReply = "other";
    return {
      json,
      ...this.#read(this.#operation === "ListTasks" ? { ...EMPTY_PAGE, ...(json as object) } : json, isEvent),
    };
  }

  grpcError(error: A2AError): Reply {
    this.#lastReply = "other";
    const { code: reason, message, violations: fieldViolations, metadata } = error;
    return { json: { error: { reason, message, metadata, fieldViolations } }, error: summary(error), breaches: [] };
  }

  get receivedNothing(): boolean {
    return this.#lastReply === "nothing";
  }

  end(): string[] {
    if (this.receivedNothing) return ["The stream closed before its first event."];
    return this.#lastReply === "event" ? this.#order.end("closed").map(({ message }) => message) : [];
  }

  #read(result: unknown, isEvent: boolean, hasBareNumber = false): Pick<Reply, "value" | "breaches"> {
    const operation = this.#operation;
    if (!operation) return { breaches: [] };
    const { version, binding } = this.#call;
    const problems = problemsOf(
      resultShape(version, operation),
      result,
      version,
      binding === "JSONRPC" ? ["result"] : [],
    );
    const breaches = problems.map(({ message }) => message);
    if (operation === "GetExtendedAgentCard")
      return { value: looksLikeCard(result) ? readCard(result) : undefined, breaches };
    const toCurrent = (given: unknown): unknown => (version === "0.3" ? fromV03Result(operation, given) : given);
    const current = toCurrent(result);
    // `validate` stops at the first problem; `safeParse` would collect them all, and there may be millions.
    const isReadable = breaches.length === 0 || z.validate(RESPONSES[operation], current);
    const read = (given: unknown): unknown => (isReadable ? RESPONSES[operation].safeParse(given).data : undefined);
    const value = (hasBareNumber && unmarked(read(toCurrent(marked(result))))) || read(current);
    if (value && isEvent && isStreaming(operation)) {
      this.#lastReply = "event";
      const violations = this.#order.next(value as StreamResponse);
      // 0.3 shows an order in its examples, but does not demand it.
      const counted = violations.filter(({ rule }) => version === "1.0" || rule !== "stream-order");
      breaches.push(...counted.map(({ message }) => message));
    }
    return { value, breaches };
  }

  #framingBreaches(type: string): string[] {
    const streams = isStreaming(this.#operation);
    const expected = streams ? ["text/event-stream"] : ["application/json", "application/a2a+json"];
    return expected.includes(type)
      ? []
      : [`The Content-Type is ${type.slice(0, 100) || "missing"}, and not ${expected[0]}.`];
  }

  #envelopeBreaches(json: unknown): string[] {
    if (!isObject(json)) return ["It is not a JSON-RPC envelope."];
    const { body } = this.#call;
    const { error } = json;
    // An error may come before the request's id has been read.
    const idFits = !isObject(body) || json.id === body.id || (error !== undefined && json.id === null);
    const rules: [holds: boolean, breach: string][] = [
      [json.jsonrpc === "2.0", 'jsonrpc must be "2.0".'],
      [idFits, "The id is not that of the request."],
      ["result" in json !== "error" in json, "The envelope must hold exactly one of result and error."],
      [
        !error || (isObject(error) && Number.isInteger(error.code) && typeof error.message === "string"),
        "The error must have a whole number as its code, and a message.",
      ],
    ];
    return rules.flatMap(([holds, breach]) => (holds ? [] : breach));
  }
}

function parse(text: string): unknown {
  const json = tryParseJson(text, parseExact);
  return findNonJson(json ?? null, MAX_RESPONSE_DEPTH) ? undefined : json;
}

function summary({ code, message }: A2AError): Reply["error"] {
  return { code, message };
}
