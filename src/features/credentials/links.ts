import type { TaskRecord } from "../../engine/records/task.ts";
import type { Caller } from "../../protocol/caller.ts";
import { isSameCaller } from "../../protocol/caller.ts";
import { withoutLinkSecrets } from "../../protocol/secret-links.ts";
import { CREDENTIALS_PATH } from "./credentials.ts";

const LINK = new RegExp(`(${CREDENTIALS_PATH}/[\\da-f-]{36}/)[\\w-]+`, "g");

/** Hides credential links from all but the task's own caller, because anyone with a link can supply the credential. */
export function shownTo<Value>({ caller }: { caller: Caller }, task: Pick<TaskRecord, "caller">, value: Value): Value {
  return isSameCaller(task.caller, caller) ? value : withLinksHidden(value);
}

export function withLinksHidden<Value>(value: Value): Value {
  return withoutLinkSecrets(JSON.parse(JSON.stringify(value).replace(LINK, "$1hidden")));
}
