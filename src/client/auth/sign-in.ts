/** The two flows in which a person signs in. */
import { generateRandomCodeVerifier, generateRandomState } from "oauth4webapi";
import { isLoopbackName } from "../../net/origins.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import type { Platform } from "../platform.ts";
import { isTransient } from "../retry.ts";
import { AbortScope, sleep, unlessAborted } from "../timing.ts";
import { type ClientOAuthOptions, isSecureUrl } from "./options.ts";
import type { Provider, TokenResponse } from "./provider.ts";
import { SignInError } from "./provider-http.ts";

const DEFAULT_REDIRECT = "http://127.0.0.1/callback";
const AUTHORIZATION_TIMEOUT_MS = 10 * 60_000;
/** The default polling interval, which is also what `slow_down` adds to it (RFC 8628 §3.5). */
const POLL_STEP_MS = 5000;

interface SignIn {
  provider: Provider;
  options: ClientOAuthOptions;
  platform: Platform;
  scopes: readonly string[];
  signal: AbortSignal;
}

const timeoutError = (after: string): Error => new SignInError(`Nobody signed in within ${after}.`);

export async function byDeviceCode({ provider, options, scopes, signal }: SignIn): Promise<TokenResponse> {
  const device = await provider.requestDeviceCode(scopes, signal);
  const { verification_uri: url, verification_uri_complete: completeUrl = url } = device;
  // The callback may open these URLs or show them as links, so they must be safe.
  if (!isSecureUrl(url) || !isSecureUrl(completeUrl)) {
    throw new SignInError("The OAuth provider's page for the device code is not at an https URL.");
  }
  const abortScope = new AbortScope(signal).expireIn(device.expires_in * 1000, timeoutError);
  try {
    prompt(abortScope, () =>
      options.onDeviceCode?.({
        userCode: device.user_code,
        url: new URL(url).href,
        ...(completeUrl !== url && { completeUrl: new URL(completeUrl).href }),
        signal: abortScope.signal,
      }),
    );
    for (let wait = device.interval === undefined ? POLL_STEP_MS : device.interval * 1000; ; ) {
      await sleep(wait, abortScope.signal);
      try {
        return await provider.redeemDeviceCode(device.device_code, abortScope.signal);
      } catch (error) {
        const reason = error instanceof SignInError ? error.reason : undefined;
        if (reason === "slow_down") wait += POLL_STEP_MS;
        else if (isTransient(error)) wait = Math.max(wait, Math.min(2 * wait, 6 * POLL_STEP_MS));
        else if (reason !== "authorization_pending") throw error;
      }
    }
  } finally {
    abortScope.abort();
  }
}

export async function byAuthorizationCode({
  provider,
  options,
  platform,
  scopes,
  signal,
}: SignIn): Promise<TokenResponse> {
  const { redirectUri: given = DEFAULT_REDIRECT, onAuthorize } = options;
  const { protocol, hostname } = new URL(given);
  const state = generateRandomState();
  const local = protocol === "http:" && isLoopbackName(hostname);
  const listener = local ? await platform.listenForRedirect?.(given, state) : undefined;
  const abortScope = new AbortScope(signal).expireIn(AUTHORIZATION_TIMEOUT_MS, timeoutError);
  try {
    const authorization = { redirectUri: listener?.uri ?? given, state, verifier: generateRandomCodeVerifier() };
    const url = await provider.authorizationUrl(scopes, authorization);
    abortScope.signal.throwIfAborted();
    const shown = prompt(abortScope, () => onAuthorize?.({ url, signal: abortScope.signal }));
    const back = String(await unlessAborted(listener?.arrival ?? shown, abortScope.signal));
    if (!URL.canParse(back)) {
      const problem = `The client cannot listen at ${given}`;
      throw invalidOptions(`${problem}, so onAuthorize must give the URL that the person came back to.`);
    }
    return await provider.redeemCode(new URL(back).searchParams, authorization, abortScope.signal);
  } finally {
    abortScope.abort();
    listener?.close();
  }
}

/**
 * Runs the callback alongside the sign-in, as it may not return until its dialog closes. If it throws, the sign-in is
 * aborted.
 */
function prompt(abortScope: AbortScope, callback: () => unknown): Promise<unknown> {
  return Promise.resolve()
    .then(callback)
    .catch((error: unknown) => abortScope.abort(error));
}
