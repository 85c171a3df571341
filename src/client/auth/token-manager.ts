import { z } from "zod";
import { tryParseJson } from "../../protocol/json.ts";
import { isTransient } from "../retry.ts";
import { unlessAborted } from "../timing.ts";
import type { TokenStore } from "./options.ts";
import { isToken, type TokenResponse } from "./provider.ts";
import { SignInError } from "./provider-http.ts";
import { withLock } from "./store-lock.ts";

/** A token is renewed this long before it expires, or with a quarter of its life left if that is later. */
const RENEWAL_MARGIN_MS = 60_000;

const tokensSchema = z.object({
  accessToken: z.string().refine(isToken),
  refreshToken: z.string().min(1).optional(),
  obtainedAt: z.number(),
  expiresAt: z.number().optional(),
});
type Tokens = z.output<typeof tokensSchema>;

export interface Access {
  token: string;
  /** The token comes from a full sign-in that has just finished, so a new one would be no better. */
  fromSignIn: boolean;
}

interface TokenSource {
  obtain(signal: AbortSignal): Promise<TokenResponse>;
  refresh(refreshToken: string): Promise<TokenResponse>;
}

/** A renewal in progress, shared by all the calls that need it. */
interface Renewal {
  result: Promise<Access>;
  stop: AbortController;
  waiting: number;
}

/** Caches and renews the access token of one grant. */
export class TokenManager {
  readonly #source: TokenSource;
  readonly #store: TokenStore;
  readonly #key: string;
  #tokens: Tokens | undefined;
  #refused: string | undefined;
  #renewal: Renewal | undefined;

  constructor(source: TokenSource, store: TokenStore, key: string) {
    this.#source = source;
    this.#store = store;
    this.#key = key;
  }

  /** Resolves to a usable token. A sign-in continues as long as at least one call waits for it. */
  async access(signal: AbortSignal): Promise<Access> {
    // An aborted renewal may still be using the refresh token.
    while (this.#renewal?.stop.signal.aborted) await unlessAborted(Promise.allSettled([this.#renewal.result]), signal);
    signal.throwIfAborted();
    const ready = this.#usable();
    if (ready) return ready;
    this.#renewal ??= this.#begin();
    const renewal = this.#renewal;
    renewal.waiting++;
    try {
      return await unlessAborted(renewal.result, signal);
    } finally {
      if (--renewal.waiting === 0) renewal.stop.abort(signal.reason);
    }
  }

  /** Marks a token as refused by the agent. */
  refuse(token: string): void {
    if (token === this.#tokens?.accessToken) this.#refused = token;
  }

  #begin(): Renewal {
    const stop = new AbortController();
    const result = this.#renew(stop.signal).finally(() => {
      this.#renewal = undefined;
    });
    return { result, stop, waiting: 0 };
  }

  async #renew(signal: AbortSignal): Promise<Access> {
    try {
      await this.#load();
      if (!this.#usable() && this.#tokens?.refreshToken) await withLock(this.#store, this.#key, () => this.#refresh());
      const ready = this.#usable();
      if (ready) return ready;
      signal.throwIfAborted();
      return { token: await this.#save(await this.#source.obtain(signal)), fromSignIn: true };
    } catch (error) {
      // If the provider is down, use the old token until it expires.
      const stillGood = isTransient(error) && this.#usable(0);
      if (stillGood) return stillGood;
      throw error;
    }
  }

  async #refresh(): Promise<void> {
    // The previous lock holder may have refreshed the token already.
    await this.#load();
    const refreshToken = this.#tokens?.refreshToken;
    if (this.#usable() || refreshToken === undefined) return;
    try {
      await this.#save({ refresh_token: refreshToken, ...(await this.#source.refresh(refreshToken)) });
    } catch (error) {
      // Providers use different error codes for an expired sign-in, so any code drops the tokens, except the one for a
      // wrong client secret.
      if (!(error instanceof SignInError) || error.reason === undefined || error.reason === "invalid_client")
        throw error;
      this.#tokens = undefined;
      await this.#store.delete(this.#key);
    }
  }

  #usable(margin = RENEWAL_MARGIN_MS): Access | undefined {
    if (!this.#tokens || this.#tokens.accessToken === this.#refused) return undefined;
    const { accessToken, obtainedAt, expiresAt = Infinity } = this.#tokens;
    const renewAt = expiresAt - Math.min(margin, (expiresAt - obtainedAt) / 4);
    return Date.now() < renewAt ? { token: accessToken, fromSignIn: false } : undefined;
  }

  /** Loads the tokens that another client has stored, if they are newer. An unreadable value is ignored. */
  async #load(): Promise<void> {
    const text = await this.#store.get(this.#key);
    const stored = tokensSchema.safeParse(tryParseJson(text ?? "")).data;
    if (stored && stored.obtainedAt >= (this.#tokens?.obtainedAt ?? 0)) this.#tokens = stored;
  }

  async #save({
    access_token: accessToken,
    refresh_token: refreshToken,
    expires_in: seconds,
  }: TokenResponse): Promise<string> {
    const obtainedAt = Date.now();
    // Some providers say 0 for a token that does not expire.
    this.#tokens = {
      accessToken,
      refreshToken,
      obtainedAt,
      expiresAt: seconds ? obtainedAt + seconds * 1000 : undefined,
    };
    this.#refused = undefined;
    await this.#store.set(this.#key, JSON.stringify(this.#tokens));
    return accessToken;
  }
}
