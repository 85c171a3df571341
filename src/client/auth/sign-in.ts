/** The two flows in which a person signs in. */
import { generateRandomCodeVerifier, generateRandomState } from "oauth4webapi";
import { isLoopbackName } from "../../net/origins.ts";
import { ErrandError } from "../../protocol/errors.ts";
import type { Platform } from "../platform.ts";
import { isTransient } from "../retry.ts";
import { Limit, sleep, unlessAborted } from "../timing.ts";
import { type ClientOAuthOptions, isSecureUrl } from "./options.ts";
import type { Granted, Provider } from "./provider.ts";
import { SignInError } from "./provider-http.ts";

const DEFAULT_REDIRECT = "http://127.0.0.1/callback";
const AUTHORIZATION_TIMEOUT = 10 * 60_000;
/** The default polling interval, which is also what `slow_down` adds to it (RFC 8628 §3.5). */
const POLL_STEP = 5000;

interface SignIn {
  provider: Provider;
  options: ClientOAuthOptions;
  platform: Platform;
  scopes: readonly string[];
  signal: AbortSignal;
}

const late = (after: string): Error => new SignInError(`Nobody signed in within ${after}.`);

export async function byDeviceCode({ provider, options, scopes, signal }: SignIn): Promise<Granted> {
  const device = await provider.requestDeviceCode(scopes, signal);
  const { verification_uri: url, verification_uri_complete: completeUrl = url } = device;
  // The callback may open these URLs or show them as links, so they must be safe.
  if (!isSecureUrl(url) || !isSecureUrl(completeUrl)) {
    throw new SignInError("The OAuth provider's page for the device code is not at an https URL.");
  }
  const limit = new Limit(signal).expireIn(device.expires_in * 1000, late);
  try {
    prompt(limit, () =>
      options.onDeviceCode?.({
        userCode: device.user_code,
        url: new URL(url).href,
        ...(completeUrl !== url && { completeUrl: new URL(completeUrl).href }),
        signal: limit.signal,
      }),
    );
    for (let wait = device.interval === undefined ? POLL_STEP : device.interval * 1000; ; ) {
      await sleep(wait, limit.signal);
      try {
        return await provider.redeemDeviceCode(device.device_code, limit.signal);
      } catch (error) {
        const reason = error instanceof SignInError ? error.reason : undefined;
        if (reason === "slow_down") wait += POLL_STEP;
        else if (isTransient(error)) wait = Math.max(wait, Math.min(2 * wait, 6 * POLL_STEP));
        else if (reason !== "authorization_pending") throw error;
      }
    }
  } finally {
    limit.abort();
  }
}

export async function byAuthorizationCode({ provider, options, platform, scopes, signal }: SignIn): Promise<Granted> {
  const { redirectUri: given = DEFAULT_REDIRECT, onAuthorize } = options;
  const { protocol, hostname } = new URL(given);
  const state = generateRandomState();
  const local = protocol === "http:" && isLoopbackName(hostname);
  const listener = local ? await platform.listenForRedirect?.(given, state) : undefined;
  const limit = new Limit(signal).expireIn(AUTHORIZATION_TIMEOUT, late);
  try {
    const authorization = { redirectUri: listener?.uri ?? given, state, verifier: generateRandomCodeVerifier() };
    const url = await provider.authorizationUrl(scopes, authorization);
    limit.signal.throwIfAborted();
    const shown = prompt(limit, () => onAuthorize?.({ url, signal: limit.signal }));
    const back = String(await unlessAborted(listener?.arrival ?? shown, limit.signal));
    if (!URL.canParse(back)) {
      const problem = `The client cannot listen at ${given}`;
      throw new ErrandError(
        "INVALID_OPTIONS",
        `${problem}, so onAuthorize must give the URL that the person came back to.`,
      );
    }
    return await provider.redeemCode(new URL(back).searchParams, authorization, limit.signal);
  } finally {
    limit.abort();
    listener?.close();
  }
}

/**
 * Runs the callback alongside the sign-in, as it may not return until its dialog closes. If it throws, the sign-in is
 * aborted.
 */
function prompt(limit: Limit, callback: () => unknown): Promise<unknown> {
  return Promise.resolve()
    .then(callback)
    .catch((error: unknown) => limit.abort(error));
}
