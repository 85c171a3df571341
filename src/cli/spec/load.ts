/** What the commands that read a document share. */
import { openSpec } from "../../openapi/file.ts";
import type { Operation, Spec, SpecFinding } from "../../openapi/model.ts";
import { readSpec } from "../../openapi/read.ts";
import { ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";

/** Formats a finding as `file:line: …`, which editors and CI logs turn into a link. */
export function findingLine(file: string, { line, severity, message, rule }: SpecFinding): string {
  return `${file}:${line}: ${severity}: ${message} (${rule})`;
}

/** Removes duplicates: operations that share an invalid line through an anchor or a `$ref` each report it. */
export function distinct(findings: SpecFinding[]): SpecFinding[] {
  return [...new Map(findings.map((finding) => [findingLine("", finding), finding])).values()];
}

/** Throws if the file is not an OpenAPI document. With `only`, the other operations are left out. */
export async function loadSpec(file: string, only: string[] = [], read = readSpec): Promise<Spec> {
  const spec = read((await openSpec(file)).text, file);
  const [first] = spec.findings;
  if (!spec.document) throw new ErrandError("INVALID_SPEC", `${file}:${first?.line}: ${first?.message}`);
  const isNamed = ({ id, path, operationId, tags }: Operation, name: string): boolean =>
    [id, path, operationId, ...tags].includes(name);
  const unknown = only.find((name) => !spec.operations.some((operation) => isNamed(operation, name)));
  if (unknown !== undefined) {
    throw invalidOptions(`${file} has no path, operationId or tag ${quote(unknown)} (--only).`);
  }
  const operations = spec.operations.filter((one) => only.length === 0 || only.some((name) => isNamed(one, name)));
  return { ...spec, operations };
}
