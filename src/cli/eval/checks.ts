/** The user's check functions. */
import { existsSync } from "node:fs";
import { quote } from "../../protocol/json.ts";
import { describeError } from "../../telemetry/log.ts";
import type { EvalCheck, EvalRun } from "../../testing/eval-check.ts";
import { loadModule } from "../user-modules.ts";
import { type CaseFile, expectationsIn, type Mistake } from "./case-file.ts";

/** By `file` or `file#export`, as the cases' file names them. */
export type Checks = Map<string, EvalCheck>;

export async function loadChecks({ suite, near, refuse }: CaseFile): Promise<Checks> {
  const checks: Checks = new Map();
  const mistakes: Mistake[] = [];
  for (const [path, expect] of expectationsIn(suite)) {
    for (const [at, { use }] of (expect.checks ?? []).entries()) {
      const [, file = use, name = "default"] = /^(.+)#([^#/]+)$/.exec(use) ?? [];
      try {
        if (!existsSync(near(file))) throw new Error(`There is no file ${near(file)}`);
        const exported = await loadModule(near(file), (all) => all as Record<string, unknown>);
        const check = exported[name];
        if (typeof check !== "function") {
          const others = Object.keys(exported).filter((key) => typeof exported[key] === "function");
          throw new Error(`${file} exports no function ${quote(name)}. It has: ${others.join(", ") || "none"}`);
        }
        checks.set(use, check as EvalCheck);
      } catch (error) {
        mistakes.push({ path: [...path, "checks", at], message: `cannot be used. ${(error as Error).message}` });
      }
    }
  }
  refuse(mistakes);
  return checks;
}

/** Resolves to why the check failed. One that returns nothing fails, as it may have forgotten its `return`. */
export async function runCheck(checks: Checks, use: string, run: EvalRun): Promise<string | undefined> {
  try {
    const verdict: unknown = await checks.get(use)?.(run);
    if (verdict === true) return undefined;
    if (verdict === false) return `The check ${use} failed.`;
    if (typeof verdict === "string") return `The check ${use} failed: ${verdict}`;
    return `The check ${use} must return true, false or the reason for a failure, but returned ${typeof verdict}.`;
  } catch (error) {
    return `The check ${use} threw: ${describeError(error).message}`;
  }
}
