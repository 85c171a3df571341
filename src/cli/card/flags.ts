import type { ClientFlags } from "../client-flags.ts";

export interface CardFlags extends ClientFlags {
  extended?: boolean;
}

export interface SignFlags extends ClientFlags {
  signingKey?: string;
}
