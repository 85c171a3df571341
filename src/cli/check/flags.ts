import type { ClientFlags } from "../client-flags.ts";

export interface CheckFlags extends ClientFlags {
  send?: string | true;
  offline?: boolean;
  origin?: string;
}
