/** Building blocks for the checks of a card. */
import { isObject, quote } from "../../protocol/json.ts";
import type { Place } from "./place.ts";

export type Check = (value: unknown, place: Place) => void;
export type Fields = Readonly<Record<string, Check>>;

interface Shape {
  /** The section of the specification that defines the object. Default: the section of the enclosing object. */
  section?: string;
  required?: Fields;
  optional?: Fields;
  /** The fields of another version, each with what to write instead. */
  otherVersionFields?: Readonly<Record<string, string>>;
  /** A check that involves several fields. */
  also?(fields: Record<string, unknown>, place: Place): void;
}

export const anything: Check = () => {};

export function wrongType(value: unknown, place: Place, wanted: string): void {
  const kind = Array.isArray(value) ? "an array" : isObject(value) ? "an object" : `a ${typeof value}`;
  place.report("wrong-type", `It is ${value === null ? "null" : kind}, not ${wanted}.`, `Make it ${wanted}.`);
}

/** Runs `check` on a string that is not empty. The enclosing object reports an empty one. */
export function textThat(check: (text: string, place: Place) => void): Check {
  return (value, place) => {
    if (typeof value !== "string") wrongType(value, place, "a string");
    else if (value.trim() !== "") check(value, place);
  };
}

export const text: Check = textThat(anything);

export const flag: Check = (value, place) => {
  if (typeof value === "string" && /^(true|false)$/i.test(value)) {
    const message = `It is the string ${quote(value)}, which clients refuse or take for true whatever it says.`;
    place.report("boolean-as-string", message, `Write ${value.toLowerCase()}, with no quotes.`);
  } else if (typeof value !== "boolean") wrongType(value, place, "true or false");
};

export function listOf(check: Check): Check {
  return (value, place) => {
    if (!Array.isArray(value)) return wrongType(value, place, "an array");
    for (const [index, item] of value.entries()) check(item, place.at(index));
  };
}

/** Checks each value of an object whose keys the author chooses. */
export function mapOf(check: Check): Check {
  return (value, place) => {
    if (!isObject(value)) return wrongType(value, place, "an object");
    for (const [key, item] of Object.entries(value)) check(item, place.at(key));
  };
}

/** Checks a list whose items must have distinct keys. Calls `onDuplicate` for each item that repeats a key. */
export function distinctListOf(
  check: Check,
  keyOf: (item: unknown) => unknown,
  onDuplicate: (key: string, place: Place) => void,
): Check {
  return (value, place) => {
    const seen = new Set<unknown>();
    listOf((item, itemPlace) => {
      check(item, itemPlace);
      const key = keyOf(item);
      if (typeof key === "string" && seen.has(key)) onDuplicate(key, itemPlace);
      seen.add(key);
    })(value, place);
  };
}

export function camelCase(key: string): string {
  return key.replace(/(?<=[a-z\d])_([a-z])/g, (_, letter: string) => letter.toUpperCase());
}

export function object({ section, required = {}, optional = {}, otherVersionFields = {}, also }: Shape): Check {
  const checks = new Map(Object.entries({ ...optional, ...required }));
  return (value, given) => {
    const place = section ? given.under(section) : given;
    if (!isObject(value)) return wrongType(value, place, "an object");
    const present = new Set<string>();
    for (const [key, field] of Object.entries(value)) {
      const name = camelCase(key);
      const check = checks.get(name);
      const here = place.at(key);
      if (!check) {
        reportUnknownField(name, here, [...checks.keys()], otherVersionFields);
        continue;
      }
      if (name !== key) here.report("snake-case-key", "JSON field names are camelCase.", `Rename it to ${name}.`);
      if (field === null || field === undefined) {
        // ProtoJSON reads null as unset, and the versions before 0.3 allowed it.
        if (field === null && place.card.version === "0.3" && !Object.hasOwn(required, name)) {
          here.report("null-field", "It is null, which the schema of 0.3 does not allow.", "Leave it out.");
        }
        continue;
      }
      present.add(name);
      if (Object.hasOwn(required, name) && isEmpty(field)) {
        here.report("empty-field", "It is required, but empty.", "Give it a value.");
      }
      check(field, here);
    }
    for (const name of Object.keys(required)) {
      if (!present.has(name)) place.at(name).report("missing-field", "It is required, but missing.", "Add it.");
    }
    also?.(value, place);
  };
}

function isEmpty(value: unknown): boolean {
  return typeof value === "string" ? value.trim() === "" : Array.isArray(value) && value.length === 0;
}

function reportUnknownField(
  name: string,
  place: Place,
  known: string[],
  otherVersionFields: Readonly<Record<string, string>>,
): void {
  if (Object.hasOwn(otherVersionFields, name)) {
    const message = `It belongs to another version of A2A, so clients of ${place.card.version} ignore it.`;
    place.report("other-version-field", message, otherVersionFields[name] ?? "");
    return;
  }
  const stem = (word: string): string => word.toLowerCase().replace(/[^a-z\d]|s$/g, "");
  const meant = known.find((one) => stem(one) === stem(name));
  const fix = meant ? `Rename it to ${meant}.` : "Remove it, or move it to the params of an extension.";
  place.report("unknown-field", "A2A has no such field here, so clients ignore it.", fix);
}
