/** Reads a `.env` file. Node's own parser is not used, because it misreads the first name after a byte-order mark. */
import { lstatSync, statSync } from "node:fs";
import { Option } from "commander";
import { invalidOptions } from "../protocol/errors.ts";

export const DEFAULT_ENV_FILE = ".env";

export function envFileOption(): Option {
  return new Option("--env-file <file>", "file with variables for those that are not set (default .env)");
}

/** A named file must exist. The default `.env` may be missing, or be a folder such as a Python environment. */
export async function readEnvFile(named: string | undefined): Promise<Record<string, string>> {
  const path = named ?? DEFAULT_ENV_FILE;
  const quietly = { throwIfNoEntry: false };
  if (named === undefined && (!lstatSync(path, quietly) || statSync(path, quietly)?.isDirectory())) return {};
  const { readText } = await import("../net/documents.ts");
  const { parse } = await import("dotenv");
  try {
    return parse(await readText(path));
  } catch (cause) {
    const fix = "Save it as UTF-8, or name another file with --env-file.";
    throw invalidOptions(`Cannot read the variables in ${path}: ${(cause as Error).message}. ${fix}`);
  }
}

/** A variable that is already set wins. An empty one counts as unset, so that it cannot hide the file's token. */
export async function loadEnvFile(named: string | undefined): Promise<void> {
  for (const [name, value] of Object.entries(await readEnvFile(named))) {
    if (!process.env[name]?.trim()) process.env[name] = value;
  }
}
