/** Makes the tree of a form's fields, and their values, from a schema and what has been typed. */
import type { Schema } from "@cfworker/json-schema";
import { type Base, baseOf, type Field, type Place, type Typed } from "./field.ts";
import { arrayField, type Builder, objectField } from "./groups.ts";
import { captionOf, choiceField, leafField } from "./leaves.ts";
import { literalsOf, type SchemaReader, type Shape, type Subschema, typeOf } from "./schema.ts";

const MAX_FIELDS = 2000;
const MAX_DEPTH = 12;

export class FieldBuilder {
  readonly #reader: SchemaReader;
  readonly #typed: Typed;
  readonly #builder: Builder;
  #count = 0;

  constructor(reader: SchemaReader, typed: Typed) {
    this.#reader = reader;
    this.#typed = typed;
    this.#builder = { typed, field: (given, place) => this.#field(given, place) };
  }

  build(): Field {
    return this.#field(this.#reader.root, { key: "$", path: [], label: "Answer", required: true, refs: [] });
  }

  #field(given: Subschema, place: Place): Field {
    if (++this.#count > MAX_FIELDS) throw new RangeError("The schema is too large for a form.");
    const shape = this.#reader.shapeOf(given);
    const { title, description, default: own } = shape.schema;
    const isItem = typeof place.path.at(-1) === "number";
    // A title behind a reference names the type, which several properties may share.
    const isOwnTitle = typeof title === "string" && !isItem && (shape.refs.length === 0 || (given as Schema).title);
    const at = { ...place, label: isOwnTitle ? title : place.label, initial: place.initial ?? own };
    const all = this.#reader.alternativesOf(shape);
    if (all.every(({ schema }) => literalsOf(schema)))
      return choiceField(this.#typed, all, baseOf(shape.schema, at), at.initial);
    const members = all.filter(({ schema }) => schema.type !== "null");
    const nullable = members.length < all.length || shape.schema.nullable === true;
    const [only] = members;
    const field =
      only && members.length === 1
        ? this.#single(
            { ...only, schema: { description, ...only.schema } },
            { ...at, required: at.required && !nullable },
          )
        : this.#union(members, baseOf(shape.schema, at), at);
    const json = field.json ?? (nullable && at.required && !field.problem ? "null" : undefined);
    return { ...field, required: at.required, nullable, json };
  }

  #union(members: Shape[], base: Base, place: Place): Field {
    const fits = ({ schema }: Shape): boolean => this.#reader.errorsOf(place.initial, schema).length === 0;
    const preset = place.initial === undefined ? -1 : members.findIndex(fits);
    const text = this.#typed[base.key] ?? (preset < 0 ? "" : String(preset));
    const options = members.map(({ schema }, index): [string, string] => [String(index), this.#nameOf(schema)]);
    const chosen = text === "" ? undefined : members[Number(text)];
    const initial = Number(text) === preset ? place.initial : undefined;
    const label = options[Number(text)]?.[1] ?? "";
    const child =
      chosen && this.#single(chosen, { ...place, key: `${base.key}/${text}`, label, required: true, initial });
    return { ...base, kind: "union", options, text, json: child?.json, children: child ? [child] : [] };
  }

  /** Names a member of a union by its title, its discriminator, its properties or its type. */
  #nameOf(schema: Schema): string {
    if (typeof schema.title === "string") return schema.title;
    const properties = Object.entries(schema.properties ?? {});
    const tags = [schema, ...properties.map(([, one]) => this.#reader.shapeOf(one).schema)].map(literalsOf);
    const tag = tags.find((values) => values?.length === 1);
    if (tag) return captionOf(tag[0]);
    return properties.map(([name]) => name).join(", ") || (typeOf(schema) ?? "other");
  }

  #single(shape: Shape, place: Place): Field {
    const { schema } = shape;
    const base = baseOf(schema, place);
    if (literalsOf(schema)) return choiceField(this.#typed, [shape], base, place.initial);
    const type = typeOf(schema);
    if ((type !== "object" && type !== "array") || place.path.length >= MAX_DEPTH)
      return leafField(this.#typed, base, place.initial);
    const isRecursive = type === "object" && shape.refs.some((ref) => place.refs.includes(ref));
    if (isRecursive && !place.required && !this.#typed[`${place.key}/+`])
      return { ...base, kind: "closed", json: undefined };
    const inner = { ...place, refs: [...place.refs, ...shape.refs] };
    if (type === "array") return arrayField(this.#builder, schema, inner);
    let field = objectField(this.#builder, schema, inner);
    for (let current = shape; current.conditions.length > 0; field = objectField(this.#builder, current.schema, inner))
      current = this.#reader.decided(current, JSON.parse(field.json ?? "{}"));
    return field;
  }
}
