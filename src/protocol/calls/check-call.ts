/** Validates a call before it is sent. */
import { z } from "zod";
import { A2AError } from "../errors.ts";
import { fieldPath, findNonJson, isObject, quote } from "../json.ts";
import { DEFAULT_LIMITS } from "../limits.ts";
import { type Call, type Dialect, httpRequestOf, methodNames, nameIn, operationNamed, operationOf } from "./call.ts";
import { envelopeShape, requestShape } from "./shapes.ts";

const MAX_PROBLEMS = 10;
/** Zod collects an issue for each wrong item of each array, and some 100,000 overflow its stack. */
const MAX_ITEMS = 20_000;

export interface Problem {
  /** The location in the body. Absent if the problem is in the call's settings. */
  path?: PropertyKey[];
  /** A whole sentence. */
  message: string;
}

/** Returns why no request can be sent with this version, binding and endpoint, or `undefined` if they are valid. */
export function checkTarget({ version, binding, endpoint }: Dialect & Pick<Call, "endpoint">): string | undefined {
  if (version === "0.3" && binding !== "JSONRPC") {
    return `A2A 0.3 is called on JSON-RPC only, not on ${binding}. Choose JSON-RPC, or version 1.0.`;
  }
  if (endpoint === "") return "There is no URL. Give the address of the agent's interface.";
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return "The URL is not valid. It starts with http:// or https://.";
  if (url.username || url.password) return "The URL holds a user name or a password. Give credentials as auth instead.";
  if (binding === "GRPC" && (url.pathname !== "/" || url.search)) {
    return "A gRPC address has no path: it is http://host:port, or https://host:port.";
  }
  return undefined;
}

export function checkCall(call: Call): Problem[] {
  const message = checkTarget(call);
  if (message) return [{ message }];
  const problems = checkBody(call);
  if (problems.length > 0 || call.binding !== "HTTP+JSON") return problems;
  try {
    httpRequestOf(call);
    return [];
  } catch (error) {
    if (!(error instanceof A2AError)) throw error;
    return error.violations.map(({ field }) => ({ path: [field], message: `${field} cannot stand in a URL's path.` }));
  }
}

export function checkBody(call: Call): Problem[] {
  const { version, binding, body } = call;
  const tooDeep = findNonJson(body ?? null, DEFAULT_LIMITS.jsonDepth);
  if (tooDeep) return [{ path: [], message: `${tooDeep.field} ${tooDeep.description}.` }];
  if (!isObject(body)) return [{ path: [], message: "The body must be a JSON object." }];
  const isEnvelope = "jsonrpc" in body || "method" in body;
  if (isEnvelope !== (binding === "JSONRPC")) {
    const message = isEnvelope
      ? `The body is a JSON-RPC envelope, but ${binding} takes the bare request: what is in params.`
      : "The body is a bare request, but JSON-RPC takes an envelope with jsonrpc, id, method and params.";
    return [{ path: [], message }];
  }
  if (!operationOf(call)) return [unknownMethod(call, isEnvelope ? body.method : call.method)];
  return problemsOf(bodyShape(call), body, `A2A ${version}`);
}

/** The schema of the whole body. If the method is unknown, any request matches. */
export function bodyShape(call: Call): z.ZodType {
  const operation = operationOf(call);
  const request = operation ? requestShape(call.version, operation) : z.unknown();
  return call.binding === "JSONRPC" ? envelopeShape(methodNames(call.version), request) : request;
}

/** Validates `value`. `at` is its path in the whole body. */
export function problemsOf(shape: z.ZodType, value: unknown, of: string, at: PropertyKey[] = []): Problem[] {
  const sample = itemsIn(value) > MAX_ITEMS ? sampleOf(value, { items: MAX_ITEMS }) : value;
  const issues = shape.safeParse(sample).error?.issues.slice(0, MAX_PROBLEMS) ?? [];
  return issues.flatMap((issue) => {
    const problem = (path: PropertyKey[], description: string): Problem => ({
      path,
      message: `${fieldPath(path).slice(0, 200) || "The body"} ${description}.`,
    });
    const path = [...at, ...issue.path];
    if (issue.code !== "unrecognized_keys") return problem(path, issue.message);
    return issue.keys.slice(0, MAX_PROBLEMS).map((key) => problem([...path, key], `is not a field in ${of}`));
  });
}

function itemsIn(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  return Object.values(value).reduce((sum: number, one) => sum + itemsIn(one), Array.isArray(value) ? value.length : 0);
}

/** Copies `value` with fewer array items. Once `budget` is used up, each array keeps only its first item. */
function sampleOf(value: unknown, budget: { items: number }): unknown {
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, sampleOf(one, budget)]));
  if (!Array.isArray(value)) return value;
  const kept = value.slice(0, Math.max(1, budget.items));
  budget.items -= kept.length;
  return kept.map((item) => sampleOf(item, budget));
}

function unknownMethod({ version, binding }: Call, name: unknown): Problem {
  const path = binding === "JSONRPC" ? ["method"] : undefined;
  const other = version === "1.0" ? "0.3" : "1.0";
  const meant = operationNamed(other, name);
  if (!meant) {
    const problem = typeof name === "string" ? `has no method ${quote(name)}` : "needs a method";
    return { path, message: `A2A ${version} ${problem}. Its methods are ${methodNames(version).join(", ")}.` };
  }
  const here = nameIn(version, meant);
  const fix = here ? `In ${version} it is ${here}, with a body of that version` : `${version} has no such method`;
  return { path, message: `${name} is a method of A2A ${other}. ${fix}.` };
}
