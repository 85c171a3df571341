/** `{{name}}` in a URL, a header, a credential or one of the body's strings. */
import { MASK } from "../../src/client/tap.ts";
import { isLoopbackName } from "../../src/net/origins.ts";
import type { Variable } from "./model.ts";

export const VARIABLE = /\{\{([^{}"\\\n]{1,100})\}\}/g;
/** Other text between braces is a variable only if the environment has one of that name. */
const USUAL_NAME = /^[\p{L}\p{M}\p{N}_.-]+$/u;

export function variableName(typed: string): string {
  return typed.trim().normalize();
}

/** The placeholder for a secret that was not saved. No variable has this name, so nothing is sent while it is there. */
export const UNSAVED = "unsaved-secret";

/** Substitutes variables in text, and records the names that have no value. */
export class VariableResolver {
  readonly missing = new Set<string>();
  readonly #values: Map<string, string>;
  readonly #withheld: Set<string>;

  /** `masked` replaces each secret with a mask, for display. */
  constructor(variables: Variable[], masked = false) {
    const given = variables.filter(({ secret, value }) => !secret || value !== "");
    this.#withheld = new Set(variables.filter((one) => !given.includes(one)).map(({ name }) => variableName(name)));
    this.#values = new Map(
      given.map(({ name, value, secret }) => [variableName(name), secret && masked ? MASK : value]),
    );
  }

  text(template: string, spell: (value: string) => string = (value) => value): string {
    return template.replace(VARIABLE, (all, typed: string) => {
      const name = variableName(typed);
      const value = this.#values.get(name);
      if (value === undefined && (USUAL_NAME.test(name) || this.#withheld.has(name))) this.missing.add(name);
      return value === undefined ? all : spell(value);
    });
  }

  /** An address with no scheme gets `http://` if it is on this machine, and otherwise `https://`. */
  url(template: string): string {
    const typed = this.text(template).trim();
    const asHttp = `http://${typed}`;
    if (/^[a-z][\w+.-]*:(?!\d+([/?#]|$))|^[/{]|^https?$/i.test(typed) || !URL.canParse(asHttp)) return typed;
    return isLoopbackName(new URL(asHttp).hostname) ? asHttp : `https://${typed}`;
  }

  /** Escapes each value for JSON, so that it cannot break out of its string. */
  json(template: string): string {
    return this.text(template, (value) => JSON.stringify(value).slice(1, -1));
  }
}
