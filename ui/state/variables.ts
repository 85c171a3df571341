/** `{{name}}` in a URL, a header, a credential or one of the body's strings. */
import { MASK } from "../../src/client/tap.ts";
import type { Variable } from "./model.ts";

export const VARIABLE = /\{\{\s*([\w.-]+)\s*\}\}/g;

/** The placeholder for a secret that was not saved. No variable has this name, so nothing is sent while it is there. */
export const UNSAVED = "unsaved-secret";

/** Substitutes variables in text, and records the names that have no value. */
export class VariableResolver {
  readonly missing = new Set<string>();
  readonly #values: Map<string, string>;

  /** `masked` replaces each secret with a mask, for display. */
  constructor(variables: Variable[], masked = false) {
    const given = variables.filter(({ secret, value }) => !secret || value !== "");
    this.#values = new Map(given.map(({ name, value, secret }) => [name.trim(), secret && masked ? MASK : value]));
  }

  text(template: string, spell: (value: string) => string = (value) => value): string {
    return template.replace(VARIABLE, (all, name: string) => {
      const value = this.#values.get(name);
      if (value === undefined) this.missing.add(name);
      return value === undefined ? all : spell(value);
    });
  }

  /** Escapes each value for JSON, so that it cannot break out of its string. */
  json(template: string): string {
    return this.text(template, (value) => JSON.stringify(value).slice(1, -1));
  }
}
