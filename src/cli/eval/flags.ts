import type { ConnectionFlags } from "../client-flags.ts";

export interface EvalFlags extends ConnectionFlags {
  agent?: string[];
  only?: string[];
  repeat?: number;
  concurrency?: number;
  record?: boolean;
  replay?: boolean;
  live?: boolean;
  baseline?: string;
  saveBaseline?: boolean;
  junit?: string;
  envFile?: string;
}
