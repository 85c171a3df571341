import type { ServerFlags } from "../server-flags.ts";

export interface DevFlags extends ServerFlags {
  workbenchPort?: number;
}
