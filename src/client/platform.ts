import type { ConnectOptions, Fetch } from "./options.ts";
import type { Settings } from "./settings.ts";
import type { Tap } from "./tap.ts";
import type { Transport } from "./transports/transport.ts";

export interface Network {
  /** For cards, which may be cached. */
  fetchCard: Fetch;
  fetch: Fetch;
  /** For an OAuth provider, where the agent's TLS options would be wrong. */
  fetchProvider?: Fetch;
  close(): Promise<void>;
}

export interface RedirectListener {
  /** The redirect URI, with the port that the listener is bound to. */
  uri: string;
  /** The URL of the first request that has the sign-in's `state`. */
  arrival: Promise<string>;
  close(): void;
}

/** An agent's card and options from a registry. `found` is `undefined` for a name that is not among `names`. */
export interface Lookup {
  names: string[];
  found?: { card: string; options: ConnectOptions };
}

/** What differs between Node and a browser. */
export interface Platform {
  /** Throws for settings that the platform does not support. */
  openNetwork(settings: Settings): Promise<Network>;
  /** A YAML or JSON file's content, or `undefined` if there is no such file. */
  readDocument?(path: string, maxBytes: number): Promise<unknown>;
  lookUp?(registry: string, name: string, own: ConnectOptions): Promise<Lookup>;
  openGrpc?(origin: URL, settings: Settings, tap: Tap): Promise<Transport>;
  /** A browser has no hash that takes its input in pieces. */
  createSha256?(): Promise<{ update(bytes: Uint8Array): unknown; digest(encoding: "hex"): string }>;
  /** Whether `fetch` can send a stream as a request's body. */
  streamsRequests?: boolean;
  listenForRedirect?(uri: string, state: string): Promise<RedirectListener>;
}
