/** The fields of objects and arrays. Their JSON is joined from their children's text, so no number is rounded. */
import type { Schema } from "@cfworker/json-schema";
import { isObject } from "../../src/protocol/json.ts";
import { allFields, baseOf, type Entry, type Field, type Place, type Typed } from "./field.ts";
import type { Subschema } from "./schema.ts";

const MAX_INITIAL_ITEMS = 20;

export interface Builder {
  typed: Typed;
  field(schema: Subschema, place: Place): Field;
}

export function objectField(builder: Builder, schema: Schema, place: Place): Field {
  const { properties = {}, required = [], additionalProperties, patternProperties = {} } = schema;
  const initial = new Map(Object.entries(isObject(place.initial) ? place.initial : {}));
  const others = additionalProperties || (Object.values(patternProperties)[0] ?? true);
  const declared = new Map<string, Subschema>(Object.entries(properties));
  for (const name of required) if (!declared.has(name)) declared.set(name, others);
  const child = (given: Subschema, key: string, name: string, label: string, isRequired: boolean): Field =>
    builder.field(given, {
      ...place,
      key,
      path: [...place.path, name],
      label,
      required: isRequired,
      initial: initial.get(name),
    });
  const fixed = [...declared]
    .filter(([, given]) => given !== false)
    .map(([name, given]) => child(given, `${place.key}/.${encodeKey(name)}`, name, name, required.includes(name)));
  const extra = [...initial.keys()].filter((name) => !declared.has(name));
  const entries = idsOf(builder.typed, place, extra.length).map((id): Entry => {
    const key = `${place.key}/${id}=`;
    const text = builder.typed[key] ?? extra[Number(id)] ?? "";
    return { id, name: { key, text }, field: child(others, `${place.key}/${id}`, text, "Value", true) };
  });
  const takesOthers = isObject(others) || (!schema.properties && additionalProperties !== false);
  const group = groupOf(
    builder,
    schema,
    place,
    fixed,
    entries,
    takesOthers && fixed.length + entries.length < (schema.maxProperties ?? Infinity),
  );
  const pairs = group.children.flatMap(({ path, json }) => (json ? `${JSON.stringify(path.at(-1))}:${json}` : []));
  return { ...group, json: group.json && `{${pairs.join(",")}}` };
}

export function arrayField(builder: Builder, schema: Schema, place: Place): Field {
  const { prefixItems, items = true, additionalItems = true, minItems = 0, maxItems = Infinity } = schema;
  const tuple = prefixItems ?? (Array.isArray(items) ? items : []);
  const rest = Array.isArray(items) ? additionalItems : items;
  const initial: unknown[] = Array.isArray(place.initial) ? place.initial : [];
  const item = (given: Subschema, id: string, index: number, value: unknown): Field =>
    builder.field(given, {
      ...place,
      key: `${place.key}/${id}`,
      path: [...place.path, index],
      label: `${place.label} ${index + 1}`,
      required: true,
      initial: value,
    });
  const fixed = tuple.map((given, index) => item(given, `.${index}`, index, initial[index]));
  const wanted = Math.max(initial.length, place.required ? Math.min(minItems, MAX_INITIAL_ITEMS) : 0);
  const entries = idsOf(builder.typed, place, wanted - tuple.length).map((id, index) => ({
    id,
    field: item(rest, id, tuple.length + index, initial[tuple.length + Number(id)]),
  }));
  const takesMore = tuple.length === 0 ? rest !== false : isObject(rest);
  const group = groupOf(builder, schema, place, fixed, entries, takesMore && tuple.length + entries.length < maxItems);
  return { ...group, json: group.json && `[${group.children.map(({ json = "null" }) => json).join(",")}]` };
}

/** An optional group is left out until something is entered in it. Its `json` only says whether it is present. */
function groupOf(
  builder: Builder,
  schema: Schema,
  place: Place,
  fixed: Field[],
  entries: Entry[],
  canAdd: boolean,
): Field {
  const children = [...fixed, ...entries.map(({ field }) => field)];
  const isPresent =
    place.required ||
    entries.length > 0 ||
    place.initial != null ||
    fixed.flatMap(allFields).some(({ key }) => builder.typed[key]);
  return {
    ...baseOf(schema, place),
    kind: "group",
    fixed,
    entries,
    canAdd,
    children,
    json: isPresent ? "{}" : undefined,
  };
}

/** The ids of a group's entries. An entry keeps its id when one before it is removed. */
function idsOf(typed: Typed, { key }: Place, initialCount: number): string[] {
  return typed[key]?.split(",").filter(Boolean) ?? Array.from({ length: initialCount }, (_, id) => String(id));
}

function encodeKey(name: string): string {
  return name.replaceAll("~", "~0").replaceAll("/", "~1");
}
