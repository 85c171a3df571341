/** Removes secrets from what is saved or exported. Variable references stay, because a name is not a secret. */
import { maskSecrets } from "../../src/card/secrets.ts";
import { isSecret, MASK, maskJson, maskUrl } from "../../src/client/tap.ts";
import type { Auth } from "../../src/workbench/api.ts";
import type { Draft, EnvironmentFile, Variable, Workspace } from "./model.ts";
import { UNSAVED, VARIABLE } from "./variables.ts";

export const LEFT_OUT = `{{${UNSAVED}}}`;
/** A shorter secret is not searched for, because it could occur in ordinary text. */
const MIN_SECRET_LENGTH = 8;

const holdsOnlyVariables = (value: string): boolean => /^((Bearer|Basic) )?\s*$/i.test(value.replace(VARIABLE, ""));
const hide = (value: string): string => (holdsOnlyVariables(value) ? value : LEFT_OUT);

function secretsIn(auth: Auth): Record<string, string> {
  if (auth.kind === "bearer") return { token: auth.token };
  if (auth.kind === "basic") return { password: auth.password };
  if (auth.kind === "apiKey") return { key: auth.key };
  return auth.kind === "oauth" ? { clientSecret: auth.clientSecret } : {};
}

function credentialsIn({ auth, headers }: Draft): string[] {
  return [
    ...Object.values(secretsIn(auth)),
    ...headers.filter(({ name }) => isSecret(name.trim())).map(({ value }) => value.replace(/^\w+ +/, "")),
  ];
}

/** Finds a secret by its field's name, by its pattern, or because it was entered elsewhere in the workspace. */
export class Scrubber {
  /** Two scrubbers with the same fingerprint give the same results. */
  readonly fingerprint: string;
  readonly #spellings: string[];
  /** The variables that are used as credentials. They are secret even if they are not marked so. */
  readonly #asCredentials: Set<string | undefined>;

  constructor({ environments, tabs, history, saved }: Workspace, more: string[] = []) {
    const credentials = [...tabs, ...history, ...saved].flatMap(({ draft }) => credentialsIn(draft));
    this.#asCredentials = new Set(credentials.flatMap((text) => [...text.matchAll(VARIABLE)].map(([, name]) => name)));
    const variables = environments.flatMap(({ variables }) => variables.filter((one) => this.#isSecret(one)));
    const known = [...credentials, ...more, ...variables.map(({ value }) => value)]
      .map((secret) => secret.trim())
      .filter((secret) => secret.length >= MIN_SECRET_LENGTH && !holdsOnlyVariables(secret))
      .flatMap((secret) => [
        secret,
        JSON.stringify(secret).slice(1, -1),
        new URLSearchParams({ _: secret }).toString().slice(2),
      ]);
    this.#spellings = [...new Set(known)].sort((a, b) => b.length - a.length);
    this.fingerprint = JSON.stringify([this.#spellings, [...this.#asCredentials]]);
  }

  /** A copy of a JSON value, with each of its strings scrubbed. */
  json<Value>(value: Value): Value {
    return JSON.parse(JSON.stringify(value, (_, item) => (typeof item === "string" ? this.text(item) : item)));
  }

  text(given: string): string {
    const rest = maskJson(
      this.#spellings.reduce((left, secret) => left.replaceAll(secret, LEFT_OUT), given),
      hide,
    );
    // Mask each string separately, because the private key pattern matches to the end of its input.
    return rest.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|[^"]+/g, (piece) => {
      const { masked, leaks } = maskSecrets(piece.replace(/(?<=.)"$/, "").replace(VARIABLE, ""));
      if (leaks.length === 0) return piece;
      return masked.replaceAll(MASK, LEFT_OUT) + (/."$/.test(piece) ? '"' : "");
    });
  }

  url(given: string): string {
    return this.text(maskUrl(given, hide));
  }

  draft({ auth, headers, endpoint, cardUrl, body, ...rest }: Draft): Draft {
    const hidden = Object.entries(secretsIn(auth)).map(([field, value]) => [
      field,
      holdsOnlyVariables(value) ? value : "",
    ]);
    return {
      ...rest,
      endpoint: this.url(endpoint),
      cardUrl: this.url(cardUrl),
      body: this.text(body),
      auth: { ...auth, ...Object.fromEntries(hidden) },
      headers: headers.map((row) => ({
        ...row,
        value: isSecret(row.name.trim()) ? hide(row.value) : this.text(row.value),
      })),
    };
  }

  environment({ name, variables }: EnvironmentFile): EnvironmentFile {
    const scrub = (row: Variable): Variable =>
      this.#isSecret(row) ? { ...row, value: "", secret: true } : { ...row, value: this.url(row.value) };
    return { name, variables: variables.map(scrub) };
  }

  #isSecret({ name, secret }: Variable): boolean {
    return secret || this.#asCredentials.has(name.trim());
  }
}

/** Also drops cards: an extended one is private, and any card can be fetched again with one click. */
export function withoutSecrets(workspace: Workspace): Workspace {
  const scrub = new Scrubber(workspace);
  return {
    ...workspace,
    tabs: workspace.tabs.map(({ card: _, ...tab }) => ({
      ...tab,
      draft: scrub.draft(tab.draft),
      message: scrub.text(tab.message),
    })),
    history: workspace.history.map((sent) => ({ ...sent, draft: scrub.draft(sent.draft) })),
    saved: workspace.saved.map((one) => ({ ...one, draft: scrub.draft(one.draft) })),
    environments: workspace.environments.map((environment) => ({ ...environment, ...scrub.environment(environment) })),
  };
}
