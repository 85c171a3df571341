/** Whether errors have the codes and the details that the specification gives them. */
import { type A2AErrorCode, ERROR_MAPPING } from "../../protocol/errors.ts";
import { isObject, quote, tryParseJson } from "../../protocol/json.ts";
import type { Method, RequestOf } from "../../protocol/methods.ts";
import { ERROR_INFO } from "../../protocol/wire-errors.ts";
import type { Outcome, ProbeClient, Wire } from "../probe-client.ts";
import { type ProbeContext, unknownTask } from "../probe-context.ts";
import type { Fault, Verdict } from "../probe-results.ts";

const DOMAIN = "a2a-protocol.org";
/** No agent serves it. */
const FUTURE_VERSION = "99.0";

/** A request that must fail, and changes nothing if it does not. */
export interface FailingRequest<M extends Method = Method> {
  method: M;
  request: RequestOf<M>;
  version?: string;
  /** The start of the sentence "… got the wrong code". */
  what: string;
  expected: A2AErrorCode;
}

/** The error object of an HTTP response, or of the first event of a stream. */
function errorOf({ body, headers }: Wire): Record<string, unknown> {
  const text = headers["content-type"]?.includes("event-stream") ? /^data:(.*)$/m.exec(body)?.[1] : body;
  const json = tryParseJson(text ?? "");
  return isObject(json) && isObject(json.error) ? json.error : {};
}

/** The error code as the binding writes it, and the expected one. */
function codesOf(
  client: ProbeClient,
  failing: FailingRequest,
  wire: Wire,
): { got: string; wanted: string; details: unknown } {
  const wanted = ERROR_MAPPING[failing.expected];
  const { code, status, data, details } = errorOf(wire);
  if (client.interface.protocolBinding === "GRPC") return { got: String(status), wanted: wanted.grpc, details };
  if (client.interface.protocolBinding === "JSONRPC") {
    const got = typeof code === "number" ? String(code) : `HTTP ${wire.status} with no numeric error code`;
    return { got, wanted: String(wanted.jsonRpc), details: data };
  }
  // A stream that has begun can carry its error only in an event.
  const streamed = wire.headers["content-type"]?.includes("event-stream") && typeof code === "number";
  return { got: `HTTP ${streamed ? code : wire.status}`, wanted: `HTTP ${wanted.http}`, details };
}

export async function checkError(
  client: ProbeClient,
  failing: FailingRequest,
  { error, wire }: Outcome<unknown>,
): Promise<Fault[]> {
  const { what, expected } = failing;
  const { protocolBinding, protocolVersion } = client.interface;
  const wrongCode = (message: string, wanted = ""): Fault[] => [
    // In 0.3 the codes are a SHOULD.
    {
      rule: "error-code",
      message,
      fix: `Answer with ${expected}${wanted && `, which is ${wanted} on this binding`}.`,
      severity: protocolVersion === "0.3" ? "warning" : "error",
    },
  ];
  if (!error) return wrongCode(`${what} succeeded.`);
  const { got, wanted, details } = codesOf(client, failing, wire);
  if (got !== wanted) return wrongCode(`${what} got ${got}: ${quote(error.message)}.`, wanted);
  if (protocolVersion === "0.3") return [];

  const info = (Array.isArray(details) ? details : []).filter(isObject).find((one) => one["@type"] === ERROR_INFO);
  if (info?.reason === expected && info.domain === DOMAIN) return [];
  if (typeof info?.reason === "string" && info.reason !== expected) {
    return wrongCode(`${what} got the reason ${quote(info.reason)}.`);
  }
  // On JSON-RPC the code alone tells the error, and the details are a SHOULD.
  const optional = protocolBinding === "JSONRPC";
  return [
    {
      rule: "error-info",
      message: info
        ? `The ErrorInfo of an error lacks its reason or the domain ${DOMAIN}.`
        : "An error has no ErrorInfo.",
      fix: `Put a google.rpc.ErrorInfo in the error's details, with the error's name as reason and ${DOMAIN} as domain.`,
      severity: optional ? "warning" : "error",
      section: optional ? "§9.5" : protocolBinding === "GRPC" ? "§10.6" : "§11.6",
    },
  ];
}

export async function probeErrors({ client }: ProbeContext): Promise<Verdict> {
  const faults: Fault[] = [];
  for (const method of ["GetTask", "CancelTask"] as const) {
    const request = unknownTask();
    const failing: FailingRequest = {
      method,
      request,
      what: `${method} of an unknown task`,
      expected: "TASK_NOT_FOUND",
    };
    faults.push(...(await checkError(client, failing, await client.ask(method, request))));
  }
  return faults;
}

export async function probeNegotiation({ client }: ProbeContext): Promise<Verdict> {
  if (client.interface.protocolVersion === "0.3") return undefined;
  const request = unknownTask();
  const usual = await client.ask("GetTask", request);
  const outcome = await client.ask("GetTask", request, { version: FUTURE_VERSION });
  const what = `A request in A2A ${FUTURE_VERSION}`;
  if (outcome.error?.code === usual.error?.code) {
    const fix = "Read the A2A-Version header, and answer VERSION_NOT_SUPPORTED to a version that is not served.";
    return [{ rule: "version-ignored", message: `${what} was treated as one in 1.0.`, fix }];
  }
  const expected = "VERSION_NOT_SUPPORTED";
  return checkError(client, { method: "GetTask", request, version: FUTURE_VERSION, what, expected }, outcome);
}
