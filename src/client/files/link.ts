import type { AgentCard } from "../../protocol/card-types.ts";
import type { Credentials } from "../auth/request-auth.ts";
import type { Fetch } from "../options.ts";
import type { Platform } from "../platform.ts";
import type { Settings } from "../settings.ts";
import type { Tap } from "../tap.ts";

/** How a client reaches the agent's files. They travel over plain HTTP, whatever the binding. */
export interface FileLink {
  card: AgentCard;
  settings: Settings;
  platform: Platform;
  fetch: Fetch;
  tap: Tap;
  /** Throws if the user's credentials may not go to this address. */
  credentialsAt(address: URL): Credentials | undefined;
}
