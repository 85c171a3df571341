/**
 * Stores a value with its types. Plain JSON is stored as it is. Anything else is one object with the key `TYPED`, which
 * holds the value in devalue's format.
 */
import { DevalueError, stringify, unflatten } from "devalue";
import { findNonJson, isObject, type Json } from "../../protocol/json.ts";

const TYPED = "$errand.devalue";

/** devalue would store all of a view's memory, which for a small Buffer is a pool that holds other data. */
const REDUCERS = {
  Buffer: (value: unknown) => Buffer.isBuffer(value) && [value.toString("base64")],
  View: (value: unknown) => {
    if (!ArrayBuffer.isView(value) || value.byteLength === value.buffer.byteLength) return undefined;
    const View = value.constructor as new (buffer: ArrayBufferLike) => ArrayBufferView;
    return new View(value.buffer.slice(value.byteOffset, value.byteOffset + value.byteLength));
  },
  Headers: (value: unknown) => value instanceof Headers && [...value],
};
const REVIVERS = {
  Buffer: ([base64]: [string]) => Buffer.from(base64, "base64"),
  View: (view: ArrayBufferView) => view,
  Headers: (entries: [string, string][]) => new Headers(entries),
};

/** Returns the JSON text to store, or what in the value cannot be stored. */
export function encodeTyped(value: unknown, maxDepth: number): { json: string } | { problem: string } {
  if (!findNonJson(value, maxDepth, "refuse undefined") && !isEncoded(value)) return { json: JSON.stringify(value) };
  const nonJson = findNonJson(value, maxDepth);
  const where = (path = ""): string => path.replace(/^\./, "").slice(0, 200) || "it";
  if (nonJson?.description.startsWith("nests deeper"))
    return { problem: `${where(nonJson.field)} ${nonJson.description}` };
  try {
    return { json: `{"${TYPED}":${stringify(value, REDUCERS)}}` };
  } catch (error) {
    // devalue refuses a few things that JSON takes, such as the key `__proto__`.
    if (!nonJson && !isEncoded(value)) return { json: JSON.stringify(value) };
    if (!(error instanceof DevalueError)) return { problem: `it cannot be read (${(error as Error).message})` };
    const found: unknown = error.value;
    const kind = isObject(found) ? `an instance of ${found.constructor?.name || "a class"}` : `a ${typeof found}`;
    return { problem: `${where(error.path)} is ${kind}` };
  }
}

export function decodeTyped(stored: Json | undefined): unknown {
  return isEncoded(stored) ? unflatten(stored[TYPED] as number | unknown[], REVIVERS) : stored;
}

/** Maps each text or number that is the value of a field. The stored form keeps the two apart: a field has the index of its value. */
export function mapTypedFields(stored: unknown, map: (value: string | number, name: string) => unknown): unknown {
  if (!isEncoded(stored) || !Array.isArray(stored[TYPED])) return stored;
  const items: unknown[] = [...stored[TYPED]];
  for (const [index, fields] of stored[TYPED].entries()) {
    for (const [name, at] of isObject(fields) ? Object.entries(fields) : []) {
      const value = items[Number(at)];
      if (typeof value === "string") items[Number(at)] = map(value, name);
      // Equal values are stored once. A text's other uses are mapped with it, but an equal number is a coincidence.
      else if (typeof value === "number" && map(value, name) !== value)
        items[index] = { ...(items[index] as object), [name]: items.push(map(value, name)) - 1 };
    }
  }
  return { ...stored, [TYPED]: items };
}

export function isEncoded(value: unknown): value is Record<typeof TYPED, unknown> {
  return isObject(value) && Object.hasOwn(value, TYPED);
}
