import { type Duration, parseDuration } from "../../protocol/duration.ts";
import { ErrandError } from "../../protocol/errors.ts";
import type { Live, Plan } from "../run/operation.ts";
import type { Transition } from "../transaction.ts";
import { openTimer } from "../transitions/waits.ts";

export function sleep(what: string, until: Duration | Date): Plan {
  const isDate = until instanceof Date;
  const ms = isDate ? until.getTime() : parseDuration(until, `${what}'s duration`);
  if (Number.isNaN(ms)) throw new ErrandError("INVALID_DURATION", `${what} was given an invalid Date.`);
  const live: Live = async (operation) => {
    const open: Transition = (tx) => openTimer(tx, operation.key, isDate ? Math.max(0, ms - tx.now) : ms);
    await operation.wait(operation.openWait ? undefined : open);
    return undefined;
  };
  return { live };
}
