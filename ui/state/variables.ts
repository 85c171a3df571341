/** `{{name}}` in a URL, a header, a credential or one of the body's strings. */
import { MASK } from "../../src/client/tap.ts";
import type { Variable } from "./model.ts";

export const VARIABLE = /\{\{\s*([\w.-]+)\s*\}\}/g;

/** Stands where a secret was not saved. Nothing is sent while it is there, so its name is one that no variable has. */
export const UNSAVED = "unsaved-secret";

/** Fills in texts, and notes the names that have no value. */
export class Filler {
  readonly missing = new Set<string>();
  readonly #values: Map<string, string>;

  /** `masked` is for showing: it has a mask for each secret. */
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

  /** Whatever a value holds, it stays within its string. */
  json(template: string): string {
    return this.text(template, (value) => JSON.stringify(value).slice(1, -1));
  }
}
