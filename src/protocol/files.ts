/** Files that a server keeps outside its tasks, and gives as `url` parts (docs/reference/files.md). */

import type { AgentCard } from "./card-types.ts";
import { extensionOf } from "./extensions.ts";
import { isObject } from "./json.ts";
import type { Part } from "./types.ts";

/** On a card. Its `params` are `Uploads`. */
export const FILES_EXTENSION = "urn:errand:files:v1";

/** Begins the URL by which an agent's code refers to a stored file. */
export const REFERENCE_SCHEME = "errand-file:";

export interface Uploads {
  /** Takes a POST of one file. */
  url: string;
  maxBytes: number;
  /** The size of the largest request, and so of all that a message can carry inline. */
  requestBytes: number;
}

/** What a stored file's part says in its `metadata`. `sha256` is in hex. */
export interface FileFacts {
  size: number;
  sha256: string;
}

/** The fields of A2A's objects that lead to parts. */
const FIELDS_WITH_PARTS = [
  "task",
  "tasks",
  "message",
  "answer",
  "history",
  "artifacts",
  "artifact",
  "status",
  "update",
  "statusUpdate",
  "artifactUpdate",
];

/** Undefined unless the route is on the origin of one of the card's interfaces, because it is sent credentials. */
export function uploadsOf(card: AgentCard): Uploads | undefined {
  const { url, maxBytes, requestBytes } = extensionOf(card, FILES_EXTENSION)?.params ?? {};
  if (typeof url !== "string" || typeof maxBytes !== "number" || typeof requestBytes !== "number") return undefined;
  return card.supportedInterfaces?.some((one) => isSameOrigin(one.url, url))
    ? { url, maxBytes, requestBytes }
    : undefined;
}

export function factsOf({ url, metadata }: Part): FileFacts | undefined {
  const { size, sha256 } = metadata ?? {};
  const hasHash = typeof sha256 === "string" && /^[\da-f]{64}$/.test(sha256);
  return url !== undefined && hasHash && Number.isSafeInteger(size) ? { size: size as number, sha256 } : undefined;
}

/** Whether the part is a file in the store of the agent with this card. */
export function isFileOf(card: AgentCard, part: Part): boolean {
  return factsOf(part) !== undefined && isSameOrigin(uploadsOf(card)?.url ?? "", part.url ?? "");
}

/** For comparisons: each read of a task gives its files new links. */
export function withoutFileLinks<Value>(value: Value): Value {
  return mapUrlParts(value, (part) => (factsOf(part) ? { ...part, url: "" } : part));
}

/**
 * Replaces each `url` part in a response, a task, an event, a message or an artifact, or in an array of those. What has
 * no changed part is not copied. With `anywhere`, it looks for `parts` under every field.
 */
export function mapUrlParts<Value>(
  value: Value,
  change: (part: Part & { url: string }) => Part,
  anywhere = false,
): Value {
  if (Array.isArray(value)) return mapItems(value, (item) => mapUrlParts(item, change, anywhere)) as Value;
  if (!isObject(value)) return value;
  let result = value;
  for (const field in value) {
    const inner: unknown = value[field];
    let changed = inner;
    if (field === "parts" && Array.isArray(inner))
      changed = mapItems(inner, (part) => (typeof part?.url === "string" ? change(part) : part));
    else if (typeof inner === "object" && (anywhere || FIELDS_WITH_PARTS.includes(field)))
      changed = mapUrlParts(inner, change, anywhere);
    if (typeof inner === "object" && changed !== inner) result = { ...result, [field]: changed };
  }
  return result;
}

function mapItems<Item>(items: Item[], change: (item: Item) => Item): Item[] {
  let result = items;
  for (let at = 0; at < items.length; at++) {
    const changed = change(items[at] as Item);
    if (Object.is(changed, items[at])) continue;
    if (result === items) result = [...items];
    result[at] = changed;
  }
  return result;
}

function isSameOrigin(a: string, b: string): boolean {
  return /^https?:/i.test(a) && URL.canParse(a) && URL.canParse(b) && new URL(a).origin === new URL(b).origin;
}
