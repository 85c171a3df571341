import type { Limits } from "../protocol/limits.ts";
import type { Logger } from "../telemetry/log.ts";
import type { Ledger } from "./ledger.ts";

/** What every part of one runtime shares. */
export interface Environment {
  ledger: Ledger;
  limits: Limits;
  log: Logger;
  /** A task waits in memory for a timer that is due within this many milliseconds, which saves it a replay. */
  linger: number;
}
