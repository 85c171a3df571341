/** The flags of `push` and `listen`, and those that `send` has for push. */
import { Option } from "commander";
import { nonEmpty } from "../calling/flags.ts";
import type { ClientFlags } from "../client-flags.ts";

export const TOKEN_VARIABLE = "ERRAND_PUSH_TOKEN";

export interface ShowFlags extends ClientFlags {
  showToken?: boolean;
}

export interface CreateFlags extends ShowFlags {
  id?: string;
  pushToken?: string;
  pushAuth?: string;
}

export interface ListenFlags extends ClientFlags {
  host: string;
  port: number;
  publicUrl?: string;
  pushToken?: string;
  taskId?: string[];
  pushIssuer?: string;
  allowUnsigned?: boolean;
  fetch?: boolean;
}

export function pushTokenOption(description: string): Option {
  return new Option("--push-token <secret>", description).env(TOKEN_VARIABLE).argParser(nonEmpty);
}
