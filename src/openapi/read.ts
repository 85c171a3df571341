/** Reads an OpenAPI document, even an invalid one. Problems become findings, and nothing is thrown. */
import { compact, isObject, type JsonObject, quote } from "../protocol/json.ts";
import { checkSchemas } from "./check-schemas.ts";
import { readExtension } from "./extension.ts";
import { isA2A, type Operation, type OperationHead, type Report, type Spec, type SpecFinding } from "./model.ts";
import { follow } from "./refs.ts";
import { checkStructure } from "./structure.ts";
import { objectAt, type Path, Source, SourceError, textAt, valueAt } from "./text/source.ts";

const VERBS = /^(get|put|post|delete|options|head|patch|trace|query)$/;

/** `fileName` only decides whether the text must be JSON. */
export function readSpec(text: string, fileName?: string): Spec {
  return read(text, fileName, true);
}

/** A faster `readSpec` that validates neither the schemas nor the OpenAPI structure. */
export function skimSpec(text: string, fileName?: string): Spec {
  return read(text, fileName, false);
}

function read(text: string, fileName: string | undefined, thorough: boolean): Spec {
  let source: Source;
  try {
    source = Source.of(text, fileName);
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    return unreadable({ rule: "syntax", line: error.line, message: error.message });
  }
  const findings: SpecFinding[] = source.warnings.map((one) => ({ severity: "warning", rule: "syntax", ...one }));
  const reportOn =
    (operation?: string): Report =>
    (severity, rule, path, message) => {
      findings.push(compact({ severity, rule, line: source.lineOf(path), message, operation }));
    };

  const document = objectAt(source.value);
  const asText = (path: Path, written = source.typedAt(path) ?? ""): string => {
    if (typeof valueAt(document, path) !== "number") return textAt(document, ...path) ?? "";
    reportOn()("warning", "spelling", path, `${path.join(".")} is a number to other tools. Write "${written}".`);
    return written;
  };
  const openapi = asText(["openapi"], `${source.typedAt(["openapi"])}.0`);
  const version = /^3\.[012](?!\d)/.exec(openapi)?.[0];
  if (!version)
    return unreadable({ rule: "not-openapi", line: source.lineOf(["openapi"]), message: whyNotOpenApi(document) });
  const info = { title: asText(["info", "title"]), version: asText(["info", "version"]) };

  const operations = headsOf(source, document).map((head): Operation => {
    const kind = protocolOf(objectAt(document, ...head.at));
    if (kind === "a2a") return readExtension(source, head, reportOn(head.id));
    return { ...head, kind: kind === "http" || kind === "mcp" ? kind : "other", protocol: kind };
  });
  if (thorough) {
    const normalized = Object.entries(info).filter(([, value]) => value !== "");
    const wholeInfo = { ...objectAt(document, "info"), ...Object.fromEntries(normalized) };
    checkStructure({ ...document, openapi, info: wholeInfo }, version, reportOn());
    checkOperationIds(operations, reportOn());
    checkSchemas(document, operations.filter(isA2A), reportOn);
  }
  findings.sort((a, b) => a.line - b.line);
  return { ...info, description: textAt(document, "info", "description") ?? "", document, findings, operations };
}

function unreadable(finding: Omit<SpecFinding, "severity">): Spec {
  return { title: "", description: "", version: "", findings: [{ severity: "error", ...finding }], operations: [] };
}

function whyNotOpenApi(document: JsonObject): string {
  if (Object.keys(document).length === 0) return "There is no OpenAPI document here. One starts with openapi: 3.2.0.";
  if (document.swagger) return "This is Swagger 2. Convert it to OpenAPI 3.0, 3.1 or 3.2.";
  if (document.skills) return "This is an Agent Card. Make a document of it with errand spec import.";
  return "openapi must be 3.0.x, 3.1.x or 3.2.x.";
}

function protocolOf(operation: JsonObject): string {
  const named = textAt(operation, "x-protocol")?.trim().toLowerCase();
  return named ?? ["a2a", "mcp"].find((name) => operation[`x-${name}`] !== undefined) ?? "http";
}

function headsOf(source: Source, document: JsonObject): OperationHead[] {
  return ["paths", "webhooks"].flatMap((section) =>
    Object.keys(objectAt(document, section)).flatMap((name) => {
      if (section === "paths" && name.startsWith("x-")) return [];
      const path = section === "paths" ? name : `webhook:${name}`;
      // A path item may have operations next to its `$ref`, as well as in the target.
      const places = [follow(document, [section, name]).path, [section, name]].flatMap((at) => placesIn(document, at));
      return [...new Map(places)].map(([verb, at]) => headOf(source, path, verb, at));
    }),
  );
}

function placesIn(document: JsonObject, item: Path): [verb: string, at: Path][] {
  const usual = Object.keys(objectAt(document, ...item)).filter((key) => VERBS.test(key));
  const others = Object.keys(objectAt(document, ...item, "additionalOperations"));
  return [...usual.map((verb) => [...item, verb]), ...others.map((verb) => [...item, "additionalOperations", verb])]
    .filter((at) => isObject(valueAt(document, at)))
    .map((at) => [String(at.at(-1)).toUpperCase(), at]);
}

function headOf(source: Source, path: string, verb: string, at: Path): OperationHead {
  const operation = objectAt(source.value, ...at);
  return compact({
    id: `${verb} ${path}`,
    path,
    verb,
    line: source.lineOf(at),
    at,
    operationId: textAt(operation, "operationId"),
    summary: textAt(operation, "summary") ?? "",
    description: textAt(operation, "description") ?? "",
    tags: [operation.tags].flat().filter((tag) => typeof tag === "string"),
    deprecated: operation.deprecated === true,
  });
}

function checkOperationIds(operations: Operation[], report: Report): void {
  const owners = new Map<string, string>();
  for (const { id, operationId, at } of operations) {
    if (operationId === undefined) continue;
    const owner = owners.get(operationId);
    const message = `The operationId ${quote(operationId)} is also that of ${owner}. Each must be unique.`;
    if (owner) report("error", "openapi", [...at, "operationId"], message);
    else owners.set(operationId, id);
  }
}
