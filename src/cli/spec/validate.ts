import { openSpec } from "../../openapi/file.ts";
import { isA2A } from "../../openapi/model.ts";
import { readSpec } from "../../openapi/read.ts";
import { counted } from "../../protocol/plain-text.ts";
import { page } from "../card/text.ts";
import { EXIT } from "../exit-codes.ts";
import { jsonOutput, print } from "../stdout.ts";
import type { ValidateFlags } from "./flags.ts";
import { distinct, findingLine } from "./load.ts";

export async function validate(file: string, { output, strict }: ValidateFlags): Promise<number> {
  const { title, findings, operations } = readSpec((await openSpec(file)).text, file);
  const reported = distinct(findings);
  const errors = reported.filter(({ severity }) => severity === "error").length;
  const ok = (strict ? findings.length : errors) === 0;
  if (output === "json") {
    const listed = operations.map(({ id, kind, line, summary }) => ({ id, kind, line, summary }));
    print(jsonOutput({ ok, title, findings, operations: listed }, output));
  } else {
    const held = `${counted(operations.length, "operation")}, ${operations.filter(isA2A).length} of A2A`;
    const found = `${counted(errors, "error")}, ${counted(reported.length - errors, "warning")}`;
    print(page([...reported.map((finding) => findingLine(file, finding)), `${held}: ${found}.`]));
  }
  return ok ? EXIT.ok : EXIT.error;
}
