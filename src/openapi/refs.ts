/** Resolves `$ref`s within one document. External ones are never followed. */
import { isObject, type Json, type JsonObject, quote } from "../protocol/json.ts";
import { type Path, textAt, valueAt } from "./text/source.ts";

const MAX_REF_CHAIN_LENGTH = 64;
/** These keys hold sample data, in which `$ref` is an ordinary field. */
const SAMPLES = new Set(["example", "const", "enum", "default", "value", "dataValue", "agentCard"]);
/** Under these keys, the author chooses the field names. */
const NAMED = /^(properties|patternProperties|dependentSchemas|\$defs|definitions|schemas|responses|headers|examples)$/;

export interface Located {
  value: Json | undefined;
  path: Path;
}

/** The path that a local `$ref` names, if it is a JSON Pointer. */
export function pathOfRef(ref: string): string[] | undefined {
  if (ref !== "#" && !ref.startsWith("#/")) return undefined;
  const decode = (text: string): string => {
    try {
      return decodeURIComponent(text);
    } catch {
      return text;
    }
  };
  const keys = ref.split("/").slice(1);
  return keys.map((key) => decode(key).replaceAll("~1", "/").replaceAll("~0", "~"));
}

/**
 * Resolves a `$ref` written at `from`. Schemas are often pasted in with their own `#/$defs/…`, so a pointer that the
 * root does not have is tried on the enclosing objects.
 */
export function lookUp(document: JsonObject, ref: string, from: Path): Located | undefined {
  const pointer = pathOfRef(ref);
  if (!pointer) return undefined;
  const schemaRoot = from.findLastIndex((key) => key === "requestSchema" || key === "responseSchema") + 1;
  const bases = pointer.length === 0 ? [schemaRoot] : [0, ...from.map((_, at) => from.length - at)];
  for (const base of /^(\$defs|definitions|)$/.test(pointer[0] ?? "") ? bases : [0]) {
    const path = [...from.slice(0, base), ...pointer];
    const value = valueAt(document, path);
    if (value !== undefined) return { value, path };
  }
  return undefined;
}

/** Follows a chain of `$ref`s to its value, or to the `$ref` that cannot be followed. */
export function follow(document: JsonObject, path: Path): Located & { fault?: string } {
  let here: Located = { value: valueAt(document, path), path };
  for (let depth = 0; depth < MAX_REF_CHAIN_LENGTH; depth++) {
    const ref = textAt(here.value, "$ref");
    if (ref === undefined) return here;
    const next = lookUp(document, ref, here.path);
    if (!next) return { ...here, fault: whyNotFollowed(ref) };
    here = next;
  }
  return { ...here, fault: "This $ref leads round in a circle, and never to a value." };
}

export function whyNotFollowed(ref: string): string {
  if (ref.startsWith("#")) return `The $ref ${quote(ref)} names nothing in this document.`;
  const shown = quote(ref.replace(/\/\/[^/@]*@/, "//").replace(/\?[^#]*/, ""));
  return `The $ref ${shown} is outside this document, so it is not read. Bundle the document into one file.`;
}

/** Every `$ref` in or under `value`, with the path of the object that has it. */
export function refsIn(value: Json | undefined, path: Path = [], named = false): { ref: string; path: Path }[] {
  if (Array.isArray(value)) return value.flatMap((item, at) => refsIn(item, [...path, at]));
  if (!isObject(value)) return [];
  const ref = textAt(value, "$ref");
  const below = Object.entries(value).flatMap(([key, child]) => {
    const isSample = SAMPLES.has(key) || (key === "examples" && Array.isArray(child));
    if (!named && (isSample || (key.startsWith("x-") && key !== "x-a2a"))) return [];
    return refsIn(child, [...path, key], !named && NAMED.test(key));
  });
  return ref === undefined ? below : [{ ref, path }, ...below];
}

export function placeKey(path: Path): string {
  return path.join("\0");
}

export function isWithin(path: Path, outer: Path): boolean {
  return outer.every((key, at) => String(key) === String(path[at]));
}

/** The target of a `$ref`. Each location has one such object, so that a `Set` can remove duplicates. */
export interface Target extends Located {
  ref: string;
}

/** The graph of a document's `$ref`s, computed lazily and cached. */
export class References {
  readonly #document: JsonObject;
  readonly #targets = new Map<string, Target>();
  readonly #next = new Map<Target, Target[]>();

  constructor(document: JsonObject) {
    this.#document = document;
  }

  /** All targets that can be reached from the `$ref`s under these paths, each once. */
  from(paths: readonly Path[]): Target[] {
    const found = new Set(paths.flatMap((path) => this.#under(path)));
    for (const target of found) {
      const next = this.#next.get(target) ?? this.#under(target.path);
      this.#next.set(target, next);
      for (const one of next) found.add(one);
    }
    return [...found];
  }

  #under(start: Path): Target[] {
    return refsIn(valueAt(this.#document, start), start).flatMap(({ ref, path }) => {
      const located = lookUp(this.#document, ref, path);
      if (!located) return [];
      const target = this.#targets.get(placeKey(located.path)) ?? { ...located, ref };
      this.#targets.set(placeKey(located.path), target);
      return [target];
    });
  }
}
