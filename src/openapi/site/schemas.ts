/** Renders JSON Schemas as trees of fields. A `$ref` becomes a link, so a cycle cannot make the page grow. */
import { isObject, type Json, type JsonObject } from "../../protocol/json.ts";
import { redacted } from "../credentials.ts";
import { follow, type Located, lookUp, placeKey } from "../refs.ts";
import { jsonText, literal } from "../snippets/quoting.ts";
import { objectAt, type Path, textAt, valueAt } from "../text/source.ts";
import { type Content, type Html, highlighted, html, prose } from "./html.ts";

/** A larger shared schema is linked from each operation instead of repeated. */
const MAX_INLINE_SCHEMA_LENGTH = 6000;
const GROUPS = { allOf: "All of", oneOf: "One of", anyOf: "Any of", prefixItems: "In order" };
const NOTES = /^(format|pattern|default|deprecated|nullable|(min|max|exclusiveM).*)$/;

export class Schemas {
  readonly #document: JsonObject;
  /** The schemas that have been linked to. */
  readonly #linked = new Map<string, Located & { anchor: string }>();

  constructor(document: JsonObject) {
    this.#document = document;
  }

  /** A schema under a heading, or nothing if there is none at `path`. */
  panel(heading: Content, path: Path): Content {
    const written = valueAt(this.#document, path);
    if (written === undefined || written === null) return undefined;
    const target = follow(this.#document, path);
    const isShort =
      Object.keys(objectAt(written)).length === 1 && jsonText(target.value).length < MAX_INLINE_SCHEMA_LENGTH;
    const shown = isShort ? target : { value: written, path };
    return html`<div class="panel"><h4>${heading} <span class="type">${this.typeOf(path)}</span></h4>${this.#body(shown)}</div>`;
  }

  /** Renders the linked schemas. Call it last. Rendering one may link to more, which the loop then reaches. */
  linked(): { name: string; anchor: string; section: Html }[] {
    const shown = [];
    for (const { anchor, ...located } of this.#linked.values()) {
      const name = nameOf(located.path);
      const heading = html`<h3>${name} <span class="type">${this.typeOf(located.path)}</span></h3>`;
      shown.push({
        name,
        anchor,
        section: html`<section class="panel" id="${anchor}">${heading}${this.#body(located)}</section>`,
      });
    }
    return shown.sort((a, b) => a.name.localeCompare(b.name, "en"));
  }

  typeOf(path: Path): Content {
    const schema = valueAt(this.#document, path);
    if (!isObject(schema)) return schema === false ? "never" : "any";
    const ref = textAt(schema, "$ref");
    if (ref !== undefined) return this.#link(ref, path);
    if (schema.const !== undefined) return jsonText(redacted({ const: schema.const }, path.at(-1)).const);
    if (Array.isArray(schema.enum)) return redacted(schema.enum).map(jsonText).join(" | ");
    if (isObject(schema.items)) return ["array of ", this.typeOf([...path, "items"])];
    const union = plainUnion(schema);
    if (union) return union.choices.map((_, at) => [at > 0 && " | ", this.typeOf([...path, union.key, at])]);
    const types = [schema.type].flat().filter((type) => typeof type === "string");
    return types.join(" | ") || (schema.properties ? "object" : Object.keys(schema).length === 0 ? "any" : "");
  }

  #link(ref: string, from: Path): Content {
    const target = lookUp(this.#document, ref, from);
    if (!target) return redacted(ref);
    const key = placeKey(target.path);
    const entry = this.#linked.get(key) ?? { ...target, anchor: `schema-${this.#linked.size + 1}` };
    this.#linked.set(key, entry);
    return html`<a href="#${entry.anchor}">${nameOf(target.path)}</a>`;
  }

  #body({ value, path }: Located): Html {
    const source = highlighted(literal(redacted(value, path.at(-1)), "json"));
    return html`${this.#details(path)}<details class="source"><summary>JSON Schema</summary>${source}</details>`;
  }

  #details(path: Path): Html {
    const schema = objectAt(this.#document, ...path);
    const notes = Object.entries(redacted(pick(schema, NOTES), path.at(-1))).map(
      ([name, value]) => `${name}: ${jsonText(value)}`,
    );
    const required = new Set<Json | undefined>([schema.required].flat());
    const names = new Set(
      [...Object.keys(objectAt(schema, "properties")), ...required].filter((name) => typeof name === "string"),
    );
    const fields = [...names].map((name) =>
      this.#row(html`<code>${name}</code>`, [...path, "properties", name], required.has(name)),
    );
    const alternatives = exclusiveFields(schema);
    if (alternatives) notes.unshift(`Exactly one of: ${alternatives.join(", ")}`);
    const groups = Object.entries(GROUPS).flatMap(([key, label]) => {
      const isShown = key === plainUnion(schema)?.key || (key === "oneOf" && alternatives);
      const choices = isShown ? undefined : schema[key];
      return Array.isArray(choices)
        ? choices.map((_, at) => this.#row(`${label} (${at + 1})`, [...path, key, at]))
        : [];
    });
    const isMap = Object.keys(objectAt(schema, "additionalProperties")).length > 0;
    const rows = [
      ...fields,
      ...groups,
      ...(isMap ? [this.#row("Any other field", [...path, "additionalProperties"])] : []),
    ];
    return html`${prose(textAt(schema, "description"))}${notes.length > 0 && html`<p class="notes">${notes.join(" · ")}</p>`}${
      rows.length > 0 && html`<ul class="fields">${rows}</ul>`
    }${isObject(schema.items) && this.#details([...path, "items"])}`;
  }

  #row(name: Content, path: Path, isRequired = false): Html {
    return fieldRow(name, this.typeOf(path), isRequired, this.#details(path));
  }
}

export function fieldRow(name: Content, type: Content, isRequired: boolean, below: Content): Html {
  const mark = isRequired && html`<span class="required">required</span>`;
  return html`<li><div class="field">${name} <span class="type">${type}</span> ${mark}</div>${below}</li>`;
}

/** A choice between bare types or `$ref`s, which fits on the field's own line. */
function plainUnion(schema: JsonObject): { key: string; choices: Json[] } | undefined {
  const key = schema.oneOf ? "oneOf" : "anyOf";
  const choices = schema[key];
  const isBare = (one: Json): boolean =>
    Object.keys(objectAt(one)).every((name) => /^(type|\$ref|const|enum)$/.test(name));
  return Array.isArray(choices) && choices.every(isBare) ? { key, choices } : undefined;
}

/** The field names, if `oneOf` says only that one of these fields is required. */
function exclusiveFields({ oneOf }: JsonObject): string[] | undefined {
  const names = [oneOf].flat().map((one) => /^\{"required":\["(\w+)"\]\}$/.exec(jsonText(one))?.[1]);
  return names.every((name) => name !== undefined) ? names : undefined;
}

function pick(schema: JsonObject, names: RegExp): JsonObject {
  return Object.fromEntries(Object.entries(schema).filter(([name]) => names.test(name)));
}

function nameOf(path: Path): string {
  return String(path.at(-1) ?? "Document");
}
