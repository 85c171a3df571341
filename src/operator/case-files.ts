/** The files in a saved case's messages. A stored file's reference means nothing in another store, so its bytes are saved. */

import { isUtf8 } from "node:buffer";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import type { Reservation } from "../engine/memory/budget.ts";
import { memoryForLength } from "../engine/memory/estimates.ts";
import { type Files, streamOf } from "../features/files/files.ts";
import { referredId, referredIds } from "../features/files/references.ts";
import { isObject } from "../protocol/json.ts";
import type { Part } from "../protocol/types.ts";
import type { Mask } from "./case-secrets.ts";

/** Of all the stored files of one case. */
const MAX_SAVED_BYTES = 8 * 2 ** 20;
const PLACE = "errand file";

/** The bytes of the stored files in these messages, by their id, as far as they fit. */
export async function readCaseFiles(
  { store }: Files,
  messages: unknown,
  memory: Reservation,
): Promise<Map<string, Buffer>> {
  const found = new Map<string, Buffer>();
  let room = MAX_SAVED_BYTES;
  for (const id of new Set(referredIds(messages))) {
    const file = await store.find(id);
    if (!file || file.size > room) continue;
    room -= file.size;
    memory.add(memoryForLength(file.size));
    found.set(id, await buffer(streamOf(store.read(file))));
  }
  return found;
}

/** A stored file that was not read becomes the name of a file, which the user puts beside the case. */
export function withBytes({ url, ...rest }: Part, files: ReadonlyMap<string, Buffer>): object {
  const id = referredId(url);
  if (id === undefined) return { url, ...rest };
  const bytes = files.get(id);
  return bytes ? { ...rest, raw: bytes.toString("base64") } : { file: basename(rest.filename ?? id), ...rest };
}

/** Masks the text of a file, and not its base64, in which no secret can be seen and a mask would do damage. */
export function maskedWithFiles(value: object, mask: Mask): object {
  const contents: string[] = [];
  const outline = JSON.stringify(value, (key, inner: unknown) => {
    if (!["send", "answer", "correct"].includes(key) || !Array.isArray(inner)) return inner;
    return inner.map((part: unknown) => {
      if (!isObject(part) || typeof part.raw !== "string") return part;
      const bytes = Buffer.from(part.raw, "base64");
      const content = isUtf8(bytes) ? Buffer.from(mask(bytes.toString())) : bytes;
      return { ...part, raw: { [PLACE]: contents.push(content.toString("base64")) - 1 } };
    });
  });
  return JSON.parse(JSON.stringify(mask(JSON.parse(outline))), (key, inner: unknown) =>
    key === "raw" && isObject(inner) && PLACE in inner ? contents[Number(inner[PLACE])] : inner,
  );
}
