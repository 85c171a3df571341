/** Requests to an OAuth provider: limited in time and size, never redirected, and with errors that hold no secret. */
import { ErrandError } from "../../protocol/errors.ts";
import { isObject, quote, tryParseJson } from "../../protocol/json.ts";
import { CALL_TIMEOUT_MS } from "../channel.ts";
import { ConnectionError } from "../errors.ts";
import type { Fetch } from "../options.ts";
import type { Settings } from "../settings.ts";
import { maskUrl, Tap } from "../tap.ts";
import { AbortScope } from "../timing.ts";
import { send } from "../transports/http.ts";

const MAX_RESPONSE_BYTES = 1024 * 1024;
const SECRET_FIELDS = ["client_secret", "refresh_token", "device_code", "code", "code_verifier"];

/** The sign-in failed, and a retry would fail too. */
export class SignInError extends ErrandError {
  /** The provider's own code (RFC 6749 §5.2), if it refused. */
  readonly reason: string | undefined;

  constructor(message: string, reason?: string) {
    super("SIGN_IN_FAILED", message);
    this.reason = reason;
  }
}

interface ProviderRequest {
  headers?: Record<string, string>;
  /** Makes it a POST. */
  body?: URLSearchParams;
  signal?: AbortSignal;
}

export class ProviderHttp {
  readonly #fetch: Fetch;
  readonly #tap: Tap;
  /** Request and response bodies are mostly secrets, so they go through a tap that has no listener. */
  readonly #silentTap: Tap;
  readonly #timeoutMs: number;

  constructor(fetch: Fetch, settings: Settings, tap: Tap) {
    this.#fetch = fetch;
    this.#tap = tap;
    this.#silentTap = new Tap({ ...settings, onWire: undefined });
    this.#timeoutMs = settings.callTimeout ?? CALL_TIMEOUT_MS;
  }

  /** Quotes the provider's text for an error message, with secrets masked. */
  quote(text: string): string {
    return quote(this.#tap.redact(text));
  }

  /**
   * Resolves to a JSON object. Throws `ConnectionError` for a network or server failure, and `SignInError` for any
   * other.
   */
  async json(url: string, { headers: given, body, signal }: ProviderRequest = {}): Promise<Record<string, unknown>> {
    const provider = `The OAuth provider at ${maskUrl(url)}`;
    const method = body ? "POST" : "GET";
    const headers = { accept: "application/json", ...given };
    for (const field of SECRET_FIELDS) this.#tap.remember(body?.get(field) ?? "");
    const report = this.#tap.open({ kind: "request", method, url, headers });
    // `mayHaveArrived` is false because nothing has been sent to the agent.
    const outage = (message: string, transient = true): Error =>
      new ConnectionError(message, { mayHaveArrived: false, transient });
    const abortScope = new AbortScope(signal).expireIn(this.#timeoutMs, (after) =>
      outage(`It did not answer within ${after}.`),
    );
    let failure: Error | undefined;
    try {
      const attempt = { headers, signal: abortScope.signal };
      const response = await send(this.#fetch, this.#silentTap, { method, url, body: body?.toString() }, attempt);
      const { status, redirect } = response;
      report?.({ kind: "response", status, headers: Object.fromEntries(response.headers) });
      const json = parse(await response.text(MAX_RESPONSE_BYTES, new SignInError(`${provider} sent more than 1 MiB.`)));
      if (redirect !== undefined) throw new SignInError(`${provider} answered with a redirect, which is not followed.`);
      if (status >= 500 || status === 429) throw outage(`${maskUrl(url)} answered HTTP ${status}.`);
      if (typeof json?.error === "string") throw this.refusal(provider, json.error, json.error_description);
      if (status === 200 && json) return json;
      throw new SignInError(`${provider} answered HTTP ${status}, and not in OAuth's JSON. Check its address.`);
    } catch (error) {
      failure = error as Error;
      if (signal?.aborted || error instanceof SignInError) throw error;
      if (!(error instanceof ConnectionError)) throw new SignInError(failure.message);
      const why = error.message.replace("the agent", "the provider");
      throw outage(`The OAuth provider is out of reach. ${why}`, error.transient);
    } finally {
      abortScope.abort();
      report?.({ kind: "end", error: failure instanceof SignInError ? undefined : failure?.message });
    }
  }

  refusal(provider: string, reason: string, description: unknown): SignInError {
    const why = typeof description === "string" ? ` (${this.quote(description)})` : "";
    const fix = FIXES.get(reason) ?? "";
    return new SignInError(`${provider} refused with ${this.quote(reason)}${why}. ${fix}`.trim(), reason);
  }
}

const FIXES = new Map([
  ["invalid_client", "Check the client's id and secret."],
  ["invalid_scope", "Name the scopes that this client may have in oauth.scopes (--scope)."],
  ["invalid_target", "Check oauth.resource (--resource)."],
  ["unauthorized_client", "Name a flow that this client may use in oauth.flow (--flow)."],
  ["unsupported_grant_type", "Name another flow in oauth.flow (--flow)."],
  ["access_denied", "The sign-in was declined."],
  ["expired_token", "Nobody signed in while the code was valid."],
]);

function parse(text: string): Record<string, unknown> | undefined {
  const json = tryParseJson(text);
  return isObject(json) ? json : undefined;
}
