/** The messages between the supervisor of `errand dev` and a server process. */
import type { ServeOptions } from "../../server/options.ts";
import type { LocalServer } from "../../workbench/workbench.ts";
import type { ServerFlags } from "../server-flags.ts";

export type ServerCommand = { load: string[]; flags: ServerFlags } | { serve: Ports };

/** The ports of the first start, so that ports that were picked automatically stay the same. */
export type Ports = Pick<ServeOptions, "port" | "grpcPort">;

/** The response to `load`: the user's files that were read, and the error if loading failed. */
export interface Loaded {
  files: string[];
  error?: ErrorInfo;
}

/** The response to `serve`. */
export type Started =
  { localServer: LocalServer; banner: string; ports: Ports; error?: undefined } | { error: ErrorInfo };

export interface ErrorInfo {
  code: string;
  message: string;
}
