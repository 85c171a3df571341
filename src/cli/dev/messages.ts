/** What the supervisor of `errand dev` and a server's process say to each other. */
import type { ServeOptions } from "../../server/options.ts";
import type { Neighbour } from "../../workbench/workbench.ts";
import type { ServerFlags } from "../server-flags.ts";

export type Order = { load: string[]; flags: ServerFlags } | { serve: Ports };

/** Those of the first start, so that free ones stay the same. */
export type Ports = Pick<ServeOptions, "port" | "grpcPort">;

/** The answer to `load`: the user's files that were read, and why that failed, if it did. */
export interface Loaded {
  files: string[];
  error?: Trouble;
}

/** The answer to `serve`. */
export type Started = { neighbour: Neighbour; banner: string; ports: Ports; error?: undefined } | { error: Trouble };

export interface Trouble {
  code: string;
  message: string;
}
