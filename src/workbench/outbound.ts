/** What every request to an agent starts from. */
import type { ManualLink } from "../client/manual.ts";
import { Tap } from "../client/tap.ts";
import type { WireEvent } from "../client/wire-event.ts";
import type { Caller } from "./api.ts";
import { holdsSecret } from "./secret-rules.ts";

/** The network and the settings that all outgoing requests share. */
export type Outbound = Omit<ManualLink, "tap">;

/** A tap that masks the caller's secrets. A header that contains a secret is masked whole, however short that is. */
export function tapFor(
  { settings }: Outbound,
  { auth, headers, secrets, notSecret = [] }: Caller,
  onWire?: (event: WireEvent) => void,
): Tap {
  const hidden = headers.filter(
    ({ value, secret }) => secret || secrets.some((secret) => secret !== "" && value.includes(secret)),
  );
  return new Tap(
    {
      ...settings,
      onWire,
      apiKey: auth.kind === "apiKey" ? auth.key.trim() : undefined,
      headers: Object.fromEntries(hidden.map(({ name, value }) => [name.trim(), value])),
    },
    {
      plainHeaders: headers.filter(({ secret }) => secret === false).map(({ name }) => name.trim().toLowerCase()),
      holdsSecret: (name, value) => holdsSecret(name, value) && !notSecret.includes(value),
    },
  );
}
