import { isSameCaller } from "../protocol/caller.ts";
import type { TaskRecord } from "../store/records.ts";
import type { Call } from "./call.ts";
import { CREDENTIALS_PATH } from "./credentials.ts";

const LINK = new RegExp(`(${CREDENTIALS_PATH}/[\\da-f-]{36}/)[\\w-]+`, "g");

/** Whoever has a link can choose the credential that the task runs with. So only the task's own caller is shown one. */
export function shownTo<Value>({ caller }: Call, task: Pick<TaskRecord, "caller">, value: Value): Value {
  return isSameCaller(task.caller, caller) ? value : withLinksHidden(value);
}

export function withLinksHidden<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value).replace(LINK, "$1hidden"));
}
