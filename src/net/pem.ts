import { readFile } from "node:fs/promises";
import { invalidOptions } from "../protocol/errors.ts";

export function isPem(given: string): boolean {
  return given.includes("-----BEGIN ");
}

/** Reads PEM text, given directly or as a file path. An error repeats `given` only if it is certainly a path. */
export async function readPem(given: string, label: "CERTIFICATE" | "PRIVATE KEY", what: string): Promise<string> {
  const where = isPem(given) || given.length > 200 ? what : `${what} in ${given}`;
  const unreadable = ({ code }: NodeJS.ErrnoException): never => {
    throw invalidOptions(`${where} cannot be read (${code}). Give the path of a PEM file.`);
  };
  const text = isPem(given) ? given : new TextDecoder().decode(await readFile(given).catch(unreadable));
  // Remove blank lines, because OpenSSL reads one as the end of a header.
  if (text.includes(`${label}-----`)) return `${text.trim().replace(/\s*[\r\n]\s*/g, "\n")}\n`;
  const fix = `Give one that is PEM text in UTF-8, with a line "-----BEGIN ${label}-----".`;
  throw invalidOptions(`${where} holds no ${label.toLowerCase()}. ${fix}`);
}
