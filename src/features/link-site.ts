import type { Run } from "../engine/run/run.ts";
import { ErrandError } from "../protocol/errors.ts";
import type { FeatureEnvironment } from "./environment.ts";

export const NO_PUBLIC_URL =
  "The server listens on all addresses, so it cannot make event URLs or approval links. Start it with --public-url (publicUrl).";

/**
 * The address that event URLs and approval links begin with. Fails the task if the server does not know it. A request's
 * Host header is never used, as the caller could then have the secret sent to a host of their own.
 */
export function linkSite(env: FeatureEnvironment, run: Run): string {
  const site = env.ownUrl();
  if (site !== undefined) return site;
  const error = new ErrandError("INVALID_OPTIONS", NO_PUBLIC_URL);
  run.misused(error);
  throw error;
}
