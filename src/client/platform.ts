import type { ConnectOptions, Fetch } from "./options.ts";
import type { Settings } from "./settings.ts";
import type { Tap } from "./tap.ts";
import type { Transport } from "./transports/transport.ts";

export interface Network {
  /** For cards, which may be cached. */
  fetchCard: Fetch;
  fetch: Fetch;
  close(): Promise<void>;
}

/** What differs between Node and a browser. */
export interface Platform {
  /** Refuses the settings that it cannot honour. */
  openNetwork(settings: Settings): Promise<Network>;
  /** A YAML or JSON file's content, or `undefined` if there is no such file. */
  readDocument?(path: string, maxBytes: number): Promise<unknown>;
  /** An agent's card and options from a registry file. `found` is `undefined` for a name that is not among `names`. */
  lookUp?(
    registry: string,
    name: string,
  ): Promise<{ names: string[]; found?: { card: string; options: ConnectOptions } }>;
  openGrpc?(origin: URL, settings: Settings, tap: Tap): Promise<Transport>;
}
