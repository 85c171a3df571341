/** Removes secrets from what is saved or exported. Variable references stay, because a name is not a secret. */
import { maskSecrets } from "../../src/card/secrets.ts";
import { MASK, MIN_SECRET_LENGTH, maskJson, maskUrl } from "../../src/client/tap.ts";
import { isPushCredential, isSecretParameter, sparing } from "../../src/openapi/credentials.ts";
import { parseExact, stringifyExact } from "../../src/protocol/exact-json.ts";
import { isObject, tryParseJson } from "../../src/protocol/json.ts";
import type { Auth } from "../../src/workbench/api.ts";
import { holdsSecret, isSecretHeader } from "../../src/workbench/secret-rules.ts";
import type { Definition, Draft, EnvironmentFile, Variable, Workspace } from "./model.ts";
import { UNSAVED, VARIABLE, variableName } from "./variables.ts";

export const LEFT_OUT = `{{${UNSAVED}}}`;
/** A push config has its credentials at most this deep in a request or a response. */
const MAX_PUSH_DEPTH = 5;

/** The values that the user has marked, one way or the other. */
export interface Marks {
  secret?: string[];
  notSecret?: string[];
  /** Secrets that may since have been replaced. Each counts until the user marks it as no secret. */
  earlier?: string[];
}

const holdsOnlyVariables = (value: string): boolean => /^((Bearer|Basic) )?\s*$/i.test(value.replace(VARIABLE, ""));
/** The placeholder that `sparing` puts in place of a value that is marked as no secret. */
const isSpared = (value: string): boolean => /^<\uFDD1\d+>$/.test(value);
const hide = (value: string): string => (holdsOnlyVariables(value) || isSpared(value) ? value : LEFT_OUT);

function secretsIn(auth: Auth): Record<string, string> {
  if (auth.kind === "bearer") return { token: auth.token };
  if (auth.kind === "basic") return { password: auth.password };
  if (auth.kind === "apiKey") return { key: auth.key };
  return auth.kind === "oauth" ? { clientSecret: auth.clientSecret } : {};
}

const withoutScheme = ({ value }: { value: string }): string => value.replace(/^\w+ +/, "");

function credentialsIn({ auth, headers }: Draft): string[] {
  return [...Object.values(secretsIn(auth)), ...headers.filter(isSecretHeader).map(withoutScheme)];
}

function pushCredentialsIn(node: unknown, path: string[] = []): unknown[] {
  if (!isObject(node) || path.length > MAX_PUSH_DEPTH) return [];
  return Object.entries(node).flatMap(([key, value]) =>
    isPushCredential(node, path, key) ? [value] : pushCredentialsIn(value, [...path, key]),
  );
}

/** Finds a secret by its field, by its pattern, or because it was entered or marked elsewhere in the workspace. */
export class Scrubber {
  /** Two scrubbers with the same fingerprint give the same results. */
  readonly fingerprint: string;
  readonly notSecret: string[];
  readonly secrets: string[];
  readonly #spellings: string[];
  /** The variables that are used as credentials. They are secret even if they are not marked so. */
  readonly #asCredentials: Set<string>;

  constructor(
    { environments, tabs, history, saved }: Workspace,
    { secret = [], notSecret = [], earlier = [] }: Marks = {},
  ) {
    const credentials = [...tabs, ...history, ...saved].flatMap(({ draft }) => credentialsIn(draft));
    const names = credentials.flatMap((text) =>
      [...text.matchAll(VARIABLE)].map(([, name = ""]) => variableName(name)),
    );
    this.#asCredentials = new Set(names);
    const variables = environments.flatMap(({ variables }) => variables.filter((one) => this.isSecret(one)));
    const unmarked = [
      ...notSecret,
      ...environments.flatMap((one) => one.variables.map(({ value }) => value)),
      ...tabs.flatMap(({ draft }) => draft.headers.filter((row) => row.secret === false).map(withoutScheme)),
    ].map((one) => one.trim());
    const stillSecret = earlier.filter((one) => !unmarked.includes(one));
    const known = [...credentials, ...secret, ...stillSecret, ...variables.map(({ value }) => value)]
      .map((one) => one.trim())
      .filter((one) => one.length >= MIN_SECRET_LENGTH && !holdsOnlyVariables(one));
    this.secrets = known;
    const spellings = known.flatMap((one) => [
      one,
      JSON.stringify(one).slice(1, -1),
      new URLSearchParams({ _: one }).toString().slice(2),
    ]);
    this.#spellings = [...new Set(spellings)].sort((a, b) => b.length - a.length);
    this.notSecret = notSecret.filter((one) => !known.includes(one));
    this.fingerprint = JSON.stringify([this.#spellings, [...this.#asCredentials], notSecret]);
  }

  /** The part of the fingerprint that matters for this JSON text. */
  fingerprintFor(json: string): string {
    const occurs = (value: string): boolean => json.includes(JSON.stringify(value).slice(1, -1));
    return JSON.stringify([this.#spellings.filter(occurs), [...this.#asCredentials], this.notSecret.filter(occurs)]);
  }

  /** A copy of a JSON value, with each of its strings scrubbed. */
  json<Value>(value: Value): Value {
    const scrub = (text: string, key: string): string =>
      holdsSecret(key, text) && !this.notSecret.includes(text) ? hide(text) : this.text(text);
    return parseExact(stringifyExact(value, undefined, scrub)) as Value;
  }

  text(given: string): string {
    // A shorter text cannot be recognised as a secret.
    if (given.length < MIN_SECRET_LENGTH) return given;
    const rest = this.#spellings.reduce((left, secret) => left.replaceAll(secret, LEFT_OUT), given);
    const pushCredentials = /"(token|credentials)"/.test(rest) ? pushCredentialsIn(tryParseJson(rest)) : [];
    return sparing(this.notSecret, rest, (text) =>
      maskPatterns(
        maskJson(text, (value, name) =>
          holdsSecret(name, value) || pushCredentials.includes(value) ? hide(value) : value,
        ),
      ),
    );
  }

  url(given: string): string {
    const masked = sparing(this.notSecret, given, (url) =>
      url
        .replace(/^[^?]*/, (address) => maskUrl(address, hide))
        .replace(/(?<=[?&])([^=&#?]+=)([^&#]*)/g, (pair, name: string, value: string) =>
          isSecretParameter(pair) ? name + hide(value) : pair,
        ),
    );
    return this.text(masked);
  }

  definition<Given extends Definition>(given: Given): Given {
    return {
      ...given,
      endpoint: this.url(given.endpoint),
      cardUrl: this.url(given.cardUrl),
      body: this.text(given.body),
    };
  }

  draft(draft: Draft): Draft {
    const { auth, headers } = draft;
    const hidden = Object.entries(secretsIn(auth)).map(([field, value]) => [
      field,
      holdsOnlyVariables(value) ? value : "",
    ]);
    return {
      ...this.definition(draft),
      auth: { ...auth, ...Object.fromEntries(hidden) },
      headers: headers.map((row) => {
        if (isSecretHeader(row)) return { ...row, value: hide(row.value) };
        return row.secret === false ? row : { ...row, value: this.text(row.value) };
      }),
    };
  }

  environment({ name, variables }: EnvironmentFile): EnvironmentFile {
    const scrub = (row: Variable): Variable =>
      this.isSecret(row) ? { ...row, value: "", secret: true } : { ...row, value: this.url(row.value) };
    return { name, variables: variables.map(scrub) };
  }

  isSecret({ name, secret }: Variable): boolean {
    return secret || this.#asCredentials.has(variableName(name));
  }
}

/** Masks each string separately, because the private key pattern matches to the end of its input. */
function maskPatterns(text: string): string {
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|[^"]+/g, (piece) => {
    if (piece.length < MIN_SECRET_LENGTH) return piece;
    const [content, quote] = piece.endsWith('"') ? [piece.slice(0, -1), '"'] : [piece, ""];
    if (maskSecrets(content.replace(VARIABLE, "")).leaks.length === 0) return piece;
    // The text's own asterisks must not be taken for masks.
    const { masked } = maskSecrets(content.replaceAll(MASK, "\uFDD2"));
    return masked.replaceAll(MASK, LEFT_OUT).replaceAll("\uFDD2", MASK) + quote;
  });
}

/** The pieces of `given` in whose place `scrubbed` has a placeholder. */
export function leftOutOf(given: string, scrubbed: string): string[] {
  const [first = "", ...kept] = scrubbed.split(LEFT_OUT);
  let at = first.length;
  const pieces = kept.map((next, index) => {
    const end = index === kept.length - 1 ? given.length - next.length : given.indexOf(next, at + 1);
    const piece = given.slice(at, end);
    at = end + next.length;
    return piece;
  });
  return [...new Set(pieces)].filter((piece) => piece !== LEFT_OUT && piece !== "");
}
