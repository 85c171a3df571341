/** Checks that an operation's schemas can be used, and that its example matches them. */

import { describeViolations } from "../protocol/errors.ts";
import type { JsonObject } from "../protocol/json.ts";
import { checkContract } from "./contract.ts";
import type { A2AOperation, Report } from "./model.ts";
import { valueAt } from "./text/source.ts";
import { TOO_LARGE } from "./validators.ts";

/** Each check has its own limit, but a document may hold thousands of slow schemas. */
const TIME_LIMIT_MS = 10_000;

export function checkSchemas(document: JsonObject, operations: A2AOperation[], reportOn: (id: string) => Report): void {
  const deadline = performance.now() + TIME_LIMIT_MS;
  for (const operation of operations) {
    const report = reportOn(operation.id);
    if (performance.now() > deadline) {
      const message = `The schemas took over ${TIME_LIMIT_MS / 1000} s, so those from here on were not checked.`;
      report("warning", "bad-schema", operation.at, message);
      return;
    }
    checkOne(document, operation, report);
  }
}

function checkOne(document: JsonObject, operation: A2AOperation, report: Report): void {
  const { extensionAt, example, settings } = operation;
  for (const name of ["requestSchema", "responseSchema"] as const) {
    const isRequest = name === "requestSchema" && example !== undefined;
    const check = checkContract(document, operation, name, isRequest ? example : {});
    if (check.status === "unchecked") {
      const mayBeValid = check.reason === TOO_LARGE || check.reason.includes("outside this document");
      const severity = mayBeValid ? "warning" : "error";
      report(severity, "bad-schema", [...extensionAt, name], `Nothing can be checked against ${name}. ${check.reason}`);
    }
    if (!isRequest || check.status !== "differs") continue;
    // Documents differ on whether `requestSchema` describes the envelope or the params, so accept either.
    const params = settings.binding === "JSONRPC" ? valueAt(example, ["params"]) : undefined;
    if (params !== undefined && checkContract(document, operation, name, params).status === "matches") continue;
    const message = `The example does not fit requestSchema: ${describeViolations(check.violations)}.`;
    report("warning", "example-differs", [...extensionAt, "example"], message);
  }
}
