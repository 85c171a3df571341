import type { ClientFlags } from "../client-flags.ts";

export interface ValidateFlags {
  output: "text" | "json";
  strict?: boolean;
}

export interface ImportFlags extends ClientFlags {
  out?: string;
}

export interface RunFlags extends ClientFlags {
  only?: string[];
  map?: [from: string, to: string][];
}

export interface PublishFlags {
  out?: string;
  only?: string[];
}
