/**
 * A part of the chat's message that can be changed after it has been sent.
 *
 * No chunk of ai 6 removes text, and the `reset-step` of ai 7 removes only a whole last step. But both keep the object
 * of a data chunk as the message's part, so that object can be edited into any other part. The SDK does not document
 * this, so it is checked for each part, and callers fall back on ordinary chunks.
 */
import type { UIMessageChunk } from "ai";

export const PLACEHOLDER = "data-placeholder";

/** How many chunks may be on their way between this stream and the SDK. */
const MAX_QUEUED_CHUNKS = 8;

/** Adds `part`, and returns the object that the message holds. Returns nothing if that is a copy, and adds no content. */
export function* addEditablePart(id: string, part: object): Generator<UIMessageChunk, object | undefined> {
  const live: { type: typeof PLACEHOLDER; id: string; data: boolean } = { type: PLACEHOLDER, id, data: false };
  yield live;
  // A second chunk with the same id makes the SDK update its part. If that changes our object, the two are the same.
  yield { ...live, data: true };
  // The stream is read on demand, so chunks that do nothing give the SDK time to catch up.
  for (let sent = 0; !live.data && sent < MAX_QUEUED_CHUNKS; sent++) {
    yield { type: "message-metadata", messageMetadata: undefined };
  }
  if (!live.data) return undefined;
  editPart(live, part);
  return live;
}

/** The page shows the change at the next chunk that updates the message. */
export function editPart(live: object, part: object): void {
  for (const field of Object.keys(live)) Reflect.deleteProperty(live, field);
  Object.assign(live, part);
}
