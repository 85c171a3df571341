/** Reads the files that the cases' messages name, as in `send: { file: invoice.pdf }`. */
import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import { typeOfName } from "../../features/files/names.ts";
import { formatBytes } from "../../protocol/limits.ts";
import type { CasePart, Suite } from "./case-schema.ts";

/** A message is one string in memory. */
const MAX_BYTES = 256 * 2 ** 20;

type Place = (string | number)[];

/** Puts each file's bytes into its part. Resolves to the mistakes. */
export async function loadAttachments(
  { cases }: Suite,
  near: (path: string) => string,
): Promise<{ path: Place; message: string }[]> {
  const messages = cases.flatMap(({ send, script }, at): [Place, CasePart[]][] => [
    [["cases", at, "send"], send],
    ...script.flatMap((step, index) =>
      Object.entries(step).flatMap(([key, parts]): [Place, CasePart[]][] =>
        ["send", "answer", "correct"].includes(key) ? [[["cases", at, "script", index, key], parts]] : [],
      ),
    ),
  ]);
  const mistakes = [];
  for (const [path, parts] of messages) {
    for (const [index, { file, ...part }] of parts.entries()) {
      if (file === undefined) continue;
      try {
        const found = await stat(near(file));
        if (!found.isFile()) throw new Error("it is no file");
        if (found.size > MAX_BYTES) throw new Error(`it is over ${formatBytes(MAX_BYTES)}`);
        const { filename = basename(file), mediaType = typeOfName(filename) } = part;
        parts[index] = { ...part, filename, mediaType, raw: await readFile(near(file), "base64") };
      } catch (error) {
        const { code, message } = error as NodeJS.ErrnoException;
        const why = code === "ENOENT" ? "it does not exist. Paths start at this file's folder" : message;
        mistakes.push({ path, message: `names ${near(file)}, but ${why}` });
      }
    }
  }
  return mistakes;
}
