import type { AgentCard } from "../../protocol/card-types.ts";
import type { JsonObject } from "../../protocol/json.ts";
import type { OAuthSession } from "../auth/oauth-session.ts";
import type { Network, Platform } from "../platform.ts";
import type { Settings } from "../settings.ts";
import type { Tap } from "../tap.ts";

export interface FetchedCard {
  json: JsonObject;
  url: URL;
  headers: Headers;
  /** The URLs that were tried before this one, each with what it returned. */
  misses: string[];
}

/** A discovered card, and everything that is needed to call its agent. */
export interface Discovery {
  /** The card as it was published. */
  json: JsonObject;
  card: AgentCard;
  /** Absent for a card from a file or an object. */
  fetched?: FetchedCard;
  settings: Settings;
  platform: Platform;
  network: Network;
  tap: Tap;
  /** OAuth sessions, by the origin that receives their tokens. */
  sessions: Map<string, OAuthSession>;
}
