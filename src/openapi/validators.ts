/**
 * Compiles a document's JSON Schemas. Each is compiled once and separately, and a `$ref` calls another validator. Ajv's
 * own `$ref` compiles everything that it reaches in one recursion, which is too deep for a large API.
 */
import { _, Ajv2020, type ValidateFunction } from "ajv/dist/2020.js";
import { callRef } from "ajv/dist/vocabularies/core/ref.js";
import { isObject, type Json, type JsonObject } from "../protocol/json.ts";
import { lookUp, pathOfRef, placeKey, whyNotFollowed } from "./refs.ts";
import { type Path, valueAt } from "./text/source.ts";

export const TOO_LARGE = "The schema is too large to compile.";

/** A custom keyword that replaces `$ref` in the schemas given to Ajv. Its value is the key of the target. */
const CALL = "x-errand-call";
const HOLDS_SCHEMAS =
  /^((all|any|one)Of|not|if|then|else|items|prefixItems|contains|propertyNames|(additional|unevaluated)(Properties|Items))$/;
const HOLDS_NAMED_SCHEMAS = /^(properties|patternProperties|dependentSchemas|dependencies|\$defs|definitions)$/;

interface Compiled {
  /** The validator, or the reason why there is none. */
  validate: ValidateFunction | string;
  refs: Path[];
  /** Whether every schema that it reaches is known to have compiled. */
  allRefsCompiled?: boolean;
}

export class Validators {
  readonly #document: JsonObject;
  readonly #places = new Map<string, Compiled>();
  /** Validators by schema JSON, because many documents repeat one schema in every operation. */
  readonly #functions = new Map<string, ValidateFunction>();
  readonly #abandoned = new Map<string, string>();
  readonly #ajv = new Ajv2020({
    allErrors: true,
    strict: false,
    logger: false,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    ownProperties: true,
    code: { optimize: false, regExp: Object.assign(lenientRegExp, { code: "" }) },
  });

  constructor(document: JsonObject) {
    this.#document = document;
    const find = (key: string): unknown => this.#places.get(key)?.validate;
    this.#ajv.addKeyword({
      keyword: CALL,
      before: "$ref",
      code: (context) => callRef(context, _`${context.gen.scopeValue("func", { ref: find })}(${context.schema})`),
    });
  }

  /** The function for the schema at `path`, or why it or one that it refers to cannot be used. */
  at(path: Path): ValidateFunction | string {
    const reason = this.#abandoned.get(placeKey(path));
    if (reason) return reason;
    const root = this.#compiled(path);
    const reached = new Set([root]);
    for (const { validate, refs, allRefsCompiled } of reached) {
      if (typeof validate === "string") return validate;
      for (const ref of allRefsCompiled ? [] : refs) reached.add(this.#compiled(ref));
    }
    for (const one of reached) one.allRefsCompiled = true;
    return root.validate;
  }

  /** Makes `at` return `reason` for this schema from now on. */
  giveUp(path: Path, reason: string): void {
    this.#abandoned.set(placeKey(path), reason);
  }

  #compiled(path: Path): Compiled {
    const compiled = this.#places.get(placeKey(path)) ?? this.#compile(path);
    this.#places.set(placeKey(path), compiled);
    return compiled;
  }

  #compile(path: Path): Compiled {
    const [written, refs] = [valueAt(this.#document, path), [] as Path[]];
    if (!isObject(written) && typeof written !== "boolean") return { validate: "A schema must be an object.", refs };
    try {
      const schema = this.#translate(written, path, refs) as JsonObject | boolean;
      const text = JSON.stringify(schema);
      const validate = this.#functions.get(text) ?? withCopiedProps(this.#ajv.compile(schema));
      this.#functions.set(text, validate);
      return { validate, refs };
    } catch (error) {
      return { validate: describe(error as Error), refs };
    }
  }

  /** Copies a schema as draft 2020-12, and adds the paths that it refers to to `refs`. */
  #translate(schema: Json | undefined, path: Path, refs: Path[]): Json | undefined {
    const below = (one: Json | undefined, ...keys: Path): Json =>
      this.#translate(one, [...path, ...keys], refs) ?? null;
    if (Array.isArray(schema)) return schema.map((item, at) => below(item, at));
    if (!isObject(schema)) return schema;
    const entries = Object.entries(schema).map(([key, value]) => {
      if (key === "$ref" && typeof value === "string") return this.#translateRef(value, path, refs);
      if (HOLDS_SCHEMAS.test(key)) return [key, below(value, key)];
      if (!HOLDS_NAMED_SCHEMAS.test(key) || !isObject(value)) return [key, value];
      return [key, Object.fromEntries(Object.entries(value).map(([name, one]) => [name, below(one, key, name)]))];
    });
    return modernise(Object.fromEntries(entries));
  }

  #translateRef(ref: string, from: Path, refs: Path[]): [keyword: string, value: string] {
    // Ajv resolves an `$anchor` itself.
    if (ref.startsWith("#") && !pathOfRef(ref)) return ["$ref", ref];
    const target = lookUp(this.#document, ref, from);
    if (!target) throw new Error(whyNotFollowed(ref));
    refs.push(target.path);
    return [CALL, placeKey(target.path)];
  }
}

/**
 * Gives each caller a copy of `evaluated.props`, because callers add their own fields to it for
 * `unevaluatedProperties`.
 */
function withCopiedProps(validate: ValidateFunction): ValidateFunction {
  const { props, dynamicProps } = validate.evaluated ?? {};
  if (typeof props === "object" && !dynamicProps) {
    Object.defineProperty(validate.evaluated, "props", { get: () => ({ ...props }) });
  }
  return validate;
}

function describe({ name, message }: Error): string {
  if (name === "RangeError") return TOO_LARGE;
  return `${message
    .slice(0, 300)
    .replace(/ value must be \["(\w+)".*/, " must be of type $1")
    .replace(/\.$/, "")}.`;
}

/** Many patterns in use have escapes, such as `\-`, that the `u` flag forbids. */
function lenientRegExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

/** Reads the forms of OpenAPI 3.0 and of older drafts, and drops what would change how `$ref`s resolve. */
function modernise({ $id, id, $schema, $async, nullable, ...schema }: JsonObject): JsonObject {
  if (nullable === true && typeof schema.type === "string") schema.type = [schema.type, "null"];
  for (const [flag, bound] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const) {
    if (typeof schema[flag] === "boolean") schema[flag] = schema[flag] ? schema[bound] : undefined;
  }
  if (!Array.isArray(schema.items)) return schema;
  return { ...schema, prefixItems: schema.items, items: schema.additionalItems };
}
