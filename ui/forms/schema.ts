/** Reads a JSON Schema for a form. The validator interprets it, because the page's policy forbids `eval`. */
import { dereference, type OutputUnit, type Schema, validate } from "@cfworker/json-schema";
import type { JsonObject } from "../../src/protocol/json.ts";

export type Subschema = Schema | boolean;

/** Applies `whenTrue` to a value that fits `test`, and else `whenFalse`. */
interface Condition {
  test: Subschema;
  whenTrue?: Subschema;
  whenFalse?: Subschema;
}

/** A schema with its `$ref` and `allOf` merged into it. */
export interface Shape {
  schema: Schema;
  conditions: Condition[];
  /** The references that were followed. One that repeats further down makes the schema recursive. */
  refs: string[];
}

/** References can make a small schema expand exponentially. */
const MAX_STEPS = 20_000;

export class SchemaReader {
  readonly root: Schema;
  readonly #lookup: Record<string, Subschema>;
  #steps = 0;

  /** Any method throws if the schema is malformed, or too large for a form. */
  constructor(schema: JsonObject) {
    // The validator marks the objects that it is given.
    this.root = JSON.parse(JSON.stringify(schema));
    this.#lookup = dereference(this.root);
  }

  errorsOf(value: unknown, schema: Subschema = this.root): OutputUnit[] {
    return validate(value, schema, "2020-12", this.#lookup, false).errors;
  }

  shapeOf(given: Subschema): Shape {
    if (++this.#steps > MAX_STEPS) throw new RangeError("The schema is too large for a form.");
    if (typeof given === "boolean") return { schema: {}, conditions: [], refs: [] };
    const { $ref, allOf = [], if: test, then: whenTrue, else: whenFalse, ...rest } = given;
    const { dependentSchemas, dependentRequired, dependencies, ...schema } = rest;
    const dependents = [dependentSchemas, dependentRequired, dependencies].flatMap((all) => Object.entries(all ?? {}));
    const conditions: Condition[] = dependents.map(([name, needs]) => ({
      test: { required: [name] },
      whenTrue: Array.isArray(needs) ? { required: needs } : (needs as Subschema),
    }));
    if (test !== undefined) conditions.push({ test, whenTrue, whenFalse });
    const ref = $ref === undefined ? [] : [given.__absolute_ref__ ?? $ref];
    const parts = [...ref.map((uri) => this.#lookup[uri] ?? true), ...allOf].map((part) => this.shapeOf(part));
    return parts.reduce(merge, { schema, conditions, refs: ref });
  }

  /** The shape with its conditions decided for this value. What they add may have conditions of its own. */
  decided(shape: Shape, value: unknown): Shape {
    const added = shape.conditions.map(({ test, whenTrue = true, whenFalse = true }) =>
      this.shapeOf(this.errorsOf(value, test).length === 0 ? whenTrue : whenFalse),
    );
    return added.reduce(merge, { ...shape, conditions: [] });
  }

  /** One shape for each member of a union, be it an `anyOf`, a `oneOf` or a list of types. */
  alternativesOf(shape: Shape): Shape[] {
    const { anyOf, oneOf, ...schema } = shape.schema;
    const { title: _, description: __, default: ___, ...shared } = schema;
    const types = Array.isArray(schema.type) && !schema.enum ? schema.type.map((type) => ({ type })) : undefined;
    const members: Subschema[] | undefined = anyOf ?? oneOf ?? types;
    if (!members) return [shape];
    return members
      .filter((member) => member !== false)
      .flatMap((member) => this.alternativesOf(merge(this.shapeOf(member), { ...shape, schema: shared })));
  }
}

/** Where both have a keyword, the first wins. The whole answer is still checked against the original schema. */
function merge(first: Shape, second: Shape): Shape {
  const schema = { ...second.schema, ...first.schema };
  const [ours, theirs] = [first.schema.properties, second.schema.properties];
  if (ours && theirs) {
    const names = Object.keys({ ...ours, ...theirs });
    const both = (name: string): Schema[] =>
      [ours, theirs].flatMap((all) => (Object.hasOwn(all, name) ? [all[name] as Schema] : []));
    schema.properties = Object.fromEntries(
      names.map((name) => [name, both(name).includes(false as never) ? false : { allOf: both(name) }]),
    );
  }
  schema.required = [first, second].flatMap((shape) => shape.schema.required ?? []);
  return { schema, conditions: [...first.conditions, ...second.conditions], refs: [...first.refs, ...second.refs] };
}

/** The schema's type, or the one that its keywords imply. */
export function typeOf({ type, properties, items, prefixItems }: Schema): string | undefined {
  if (typeof type === "string") return type;
  if (properties) return "object";
  return items || prefixItems ? "array" : undefined;
}

/** All the values that the schema allows, if it lists them. */
export function literalsOf(schema: Schema): unknown[] | undefined {
  if ("const" in schema) return [schema.const];
  if (schema.enum) return schema.enum;
  if (schema.type === "boolean") return [true, false];
  return schema.type === "null" ? [null] : undefined;
}
