/** The files that `errand eval` writes beside the cases, and reads in a later run. */
import { existsSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { z } from "zod";
import { readText } from "../../net/documents.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { describeIssues } from "../../protocol/fields.ts";

const MAX_BYTES = 256 * 1024 * 1024;

/** `cases.yaml` has `cases.baseline.json`. */
export function besideCases(cases: string, kind: "baseline" | "recordings"): string {
  return `${cases.replace(/\.(ya?ml|json)$/i, "")}.${kind}.json`;
}

/** `undefined` if there is no such file. `flag` is the one that makes it. */
export async function readSaved<Value>(
  path: string,
  schema: z.ZodType<Value>,
  flag: string,
): Promise<Value | undefined> {
  if (!existsSync(path)) return undefined;
  try {
    const { data, error } = schema.safeParse(JSON.parse(await readText(path, MAX_BYTES)));
    if (error) throw new Error(describeIssues(error));
    return data;
  } catch (cause) {
    const fix = `Restore it, or delete it and run with ${flag}.`;
    throw new ErrandError("INVALID_OPTIONS", `Cannot read ${path}: ${(cause as Error).message}. ${fix}`, { cause });
  }
}

/** A kill leaves the old file or the new one, and never half of one. */
export async function save(path: string, text: string): Promise<void> {
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(temporary, text);
    await rename(temporary, path);
  } catch (cause) {
    await rm(temporary, { force: true }).catch(() => {});
    const message = `Cannot write ${path}: ${(cause as Error).message}. Name a file in a folder that you may write to.`;
    throw new ErrandError("INVALID_OPTIONS", message, { cause });
  }
}
