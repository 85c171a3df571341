/** Reads one operation's `x-a2a`. It accepts common spellings, and warns where other tools may not. */
import { looksLikeCard } from "../card/read.ts";
import { type Masking, maskSecrets } from "../card/secrets.ts";
import { isWebUrl } from "../net/origins.ts";
import { type Call, methodNames, operationNamed } from "../protocol/calls/call.ts";
import { checkTarget } from "../protocol/calls/check-call.ts";
import { compact, isObject, type Json, type JsonObject, quote } from "../protocol/json.ts";
import type { Binding, Version } from "../protocol/methods.ts";
import { cleanUrl } from "./credentials.ts";
import { checkExample, readExample } from "./example.ts";
import type { A2AOperation, A2ASettings, OperationHead, Report } from "./model.ts";
import { follow } from "./refs.ts";
import { objectAt, type Path, type Source, textAt } from "./text/source.ts";

const FIELDS = "version binding endpoint method agentCardUrl agentCard requestSchema responseSchema example".split(" ");
const BINDINGS: Record<string, Binding> = {
  JSONRPC: "JSONRPC",
  HTTPJSON: "HTTP+JSON",
  REST: "HTTP+JSON",
  GRPC: "GRPC",
};

export function versionOf(written: Json | undefined): Version | undefined {
  if (typeof written !== "string" && typeof written !== "number") return undefined;
  const text = String(written).trim();
  return /^v?1(\.0(\.\d+)?)?$/i.test(text) ? "1.0" : /^v?0\.3(\.\d+)?$/i.test(text) ? "0.3" : undefined;
}

/** A missing binding means JSON-RPC. */
export function bindingOf(written: Json | undefined = "JSONRPC"): Binding | undefined {
  return typeof written === "string" ? BINDINGS[written.toUpperCase().replace(/[\s_+-]/g, "")] : undefined;
}

export function readExtension(source: Source, head: OperationHead, reportAny: Report): A2AOperation {
  const document = objectAt(source.value);
  const { path: at, value, fault } = follow(document, [...head.at, "x-a2a"]);
  const fields = objectAt(value);
  let sendable = true;
  const report: Report = (severity, rule, path, message) => {
    sendable &&= severity !== "error";
    reportAny(severity, rule, path, message);
  };
  const reportField: Report = (severity, rule, path, message) => report(severity, rule, [...at, ...path], message);

  if (fault || !isObject(value)) {
    const message = "x-a2a must be an object with version, binding, endpoint and method.";
    reportField("error", "no-settings", [], fault ? `x-a2a cannot be read. ${fault}` : message);
    const settings: A2ASettings = { version: "1.0", binding: "JSONRPC", endpoint: "", method: "" };
    return { ...head, kind: "a2a", settings, extensionAt: at };
  }
  checkOperation(objectAt(document, ...head.at), head.at, report);
  for (const name of Object.keys(fields).filter((key) => !FIELDS.includes(key) && !key.startsWith("x-"))) {
    reportField("warning", "unknown-field", [name], `x-a2a has no field ${quote(name)}. It has ${FIELDS.join(", ")}.`);
  }
  const { example, exampleAt } = readExample(source, at, report);
  const settings = readSettings(fields, example, reportField);
  if (settings.binding === "JSONRPC" && head.verb !== "POST") {
    report(
      "error",
      "bad-verb",
      head.at,
      `A JSON-RPC operation uses post, and this one has ${head.verb.toLowerCase()}.`,
    );
  }
  const { agentCardUrl: _, ...target } = settings;
  const call: Call = { ...target, body: example };
  if (example === undefined) reportField("warning", "no-example", [], "There is no example to send, or to show.");
  else if (sendable) checkExample(call, exampleAt, report);
  return compact({
    ...head,
    kind: "a2a",
    settings,
    example,
    agentCard: readCardSnapshot(document, [...at, "agentCard"], report),
    requestSchema: fields.requestSchema ?? undefined,
    responseSchema: fields.responseSchema ?? undefined,
    extensionAt: at,
    call: sendable && example !== undefined ? call : undefined,
  });
}

function checkOperation(operation: JsonObject, at: Path, report: Report): void {
  if (operation["x-protocol"] !== "a2a") {
    report("warning", "spelling", [...at, "x-protocol"], "Other tools know it for A2A only by x-protocol: a2a.");
  }
  const written = objectAt(operation, "x-a2a");
  if (written.$ref && Object.keys(written).length > 1) {
    report("warning", "unknown-field", [...at, "x-a2a"], "The fields beside this $ref are ignored.");
  }
}

function readSettings(fields: JsonObject, example: Json | undefined, report: Report): A2ASettings {
  const binding = bindingOf(fields.binding) ?? "JSONRPC";
  if (!bindingOf(fields.binding)) {
    report("error", "bad-binding", ["binding"], "binding must be JSONRPC, HTTP+JSON or GRPC.");
  } else if ((fields.binding ?? binding) !== binding) {
    report("warning", "spelling", ["binding"], `Other tools know this binding only as ${binding}.`);
  }

  const named = textAt(fields, "method")?.trim();
  const sent = binding === "JSONRPC" ? textAt(example, "method") : undefined;
  const method = sent ?? named ?? "";
  const version = versionOf(fields.version) ?? (operationNamed("0.3", method) ? "0.3" : "1.0");
  if (!versionOf(fields.version)) report("error", "bad-version", ["version"], 'version must be "1.0" or "0.3".');
  else if (fields.version !== version) {
    report("warning", "spelling", ["version"], `Other tools know this version only as "${version}", in quotes.`);
  }

  if (sent !== undefined && named !== undefined && sent !== named) {
    const message = `method is ${quote(named)}, but JSON-RPC goes by the example's, which is ${quote(sent)}.`;
    report("warning", "method-differs", ["method"], message);
  }
  if (sent === undefined && !operationNamed(version, method)) {
    const problem = method === "" ? "needs a method" : `has no method ${quote(method)}`;
    report("error", "bad-method", ["method"], `A2A ${version} ${problem}. It has ${methodNames(version).join(", ")}.`);
  }

  const endpoint = textAt(fields, "endpoint")?.trim() ?? "";
  const agentCardUrl = textAt(fields, "agentCardUrl")?.trim();
  checkAddresses({ version, binding, endpoint, method, agentCardUrl }, report);
  return compact({ version, binding, endpoint, method, agentCardUrl });
}

function checkAddresses(settings: A2ASettings, report: Report): void {
  const { version, binding, endpoint, agentCardUrl } = settings;
  const problem = checkTarget(settings);
  if (problem && version === "0.3" && binding !== "JSONRPC") report("error", "bad-binding", ["binding"], problem);
  else if (problem) {
    const missing = "There is no endpoint. Give the agent's own URL, as the document's servers are never used.";
    report("error", "bad-endpoint", ["endpoint"], endpoint === "" ? missing : problem);
  }
  if (agentCardUrl !== undefined && !isWebUrl(agentCardUrl)) {
    report("warning", "bad-card", ["agentCardUrl"], "agentCardUrl must be a whole http or https URL.");
  }
  for (const [name, url = ""] of Object.entries({ endpoint, agentCardUrl })) {
    if (cleanUrl(url) !== url) report("warning", "credential", [name], "This URL holds a credential. Take it out.");
  }
}

/** A cache, because every operation may refer to the same card. */
const leaksOf = new WeakMap<JsonObject, Masking<unknown>["leaks"]>();

function readCardSnapshot(document: JsonObject, at: Path, report: Report): JsonObject | undefined {
  const { path, value } = follow(document, at);
  if (value === undefined || value === null) return undefined;
  if (!looksLikeCard(value)) return void report("warning", "bad-card", at, "agentCard is not an Agent Card.");
  const leaks = leaksOf.get(value) ?? maskSecrets(value).leaks;
  leaksOf.set(value, leaks);
  for (const leak of leaks) {
    report("warning", "credential", [...path, ...(leak.path as Path)], `The card holds ${leak.kind}. Take it out.`);
  }
  return value;
}
