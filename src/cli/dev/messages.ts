/** The messages between the supervisor of `errand dev` and a server process. */
import type { ServeOptions } from "../../server/options.ts";
import type { Neighbour } from "../../workbench/workbench.ts";
import type { ServerFlags } from "../server-flags.ts";

export type Order = { load: string[]; flags: ServerFlags } | { serve: Ports };

/** The ports of the first start, so that ports that were picked automatically stay the same. */
export type Ports = Pick<ServeOptions, "port" | "grpcPort">;

/** The response to `load`: the user's files that were read, and the error if loading failed. */
export interface Loaded {
  files: string[];
  error?: Trouble;
}

/** The response to `serve`. */
export type Started = { neighbour: Neighbour; banner: string; ports: Ports; error?: undefined } | { error: Trouble };

export interface Trouble {
  code: string;
  message: string;
}
