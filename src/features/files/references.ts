/**
 * Inside the server, a stored file is a `url` part whose URL is a reference: `errand-file:` and the file's token. That
 * never expires, so it is what events and journals hold. A caller is only ever given links.
 */
import type { RowWrite } from "../../engine/storage.ts";
import { mapUrlParts, REFERENCE_SCHEME } from "../../protocol/files.ts";
import { compact } from "../../protocol/json.ts";
import type { Part } from "../../protocol/types.ts";
import { ADD_REF, type StoredFile } from "../../store/files/file-rows.ts";
import { fileIdOf } from "../../store/files/file-store.ts";

/** The id of the file that the URL refers to, if it is a reference. */
export function referredId(url: string | undefined): string | undefined {
  return url?.startsWith(REFERENCE_SCHEME) ? fileIdOf(url.slice(REFERENCE_SCHEME.length)) : undefined;
}

/** `given` is a part that stood for the file. It keeps its name, its type and its other metadata. */
export function referenceTo({ token, filename, mediaType, size, sha256 }: StoredFile, given?: Part): Part {
  return compact({
    filename,
    mediaType,
    ...given,
    url: REFERENCE_SCHEME + token,
    metadata: { ...given?.metadata, size, sha256 },
  });
}

/** The files that these responses, events or messages refer to. */
export function referredIds(value: unknown, anywhere = false): string[] {
  const ids: string[] = [];
  mapUrlParts(
    value,
    (part) => {
      const id = referredId(part.url);
      if (id !== undefined) ids.push(id);
      return part;
    },
    anywhere,
  );
  return ids;
}

/** The rows that keep those files for as long as this task or reply. */
export function refsTo(holderId: string, value: unknown): RowWrite[] {
  return referredIds(value).map((id) => [ADD_REF, [holderId, id]]);
}
