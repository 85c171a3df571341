/** Starts a bulk job, and follows it. Each function resolves to the exit code. */

import { setTimeout as sleep } from "node:timers/promises";
import type { BulkAction, BulkJobDetail, BulkStart } from "../../operator/list-views.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { counted } from "../../protocol/plain-text.ts";
import { printableLine } from "../../protocol/printable.ts";
import { EXIT } from "../exit-codes.ts";
import { connect } from "./connection.ts";
import { type AdminFlags, filterOf } from "./flags.ts";
import { explainNone, show } from "./reading.ts";

const POLL_MS = 250;

export async function runJob(action: BulkAction, ids: string[], flags: AdminFlags): Promise<number> {
  const { yes, reason } = flags;
  const endsTasks = yes && (action === "cancel" || action === "fail");
  // An empty $IDS in a script must not act on every task of the server.
  if (yes && !flags.all && ids.length === 0 && Object.keys(filterOf(flags)).length === 0)
    throw invalidOptions(`There is no filter and no task's id. To ${action} every task that it applies to, add --all.`);
  if (endsTasks && reason === undefined)
    throw invalidOptions("Say why with --reason. It goes into the audit, and the caller can read it.");
  const call = await connect(flags);
  const filter = { ...filterOf(flags), ids: ids.length > 0 ? ids : undefined };
  const started = await call<BulkStart>("bulk", { action, filter, reason, dryRun: !yes });
  const { matched, id } = started;
  if (matched === 0) await explainNone(call, flags);
  const what = counted(matched, action === "retry-webhook" ? "dead webhook" : "task");
  if (id === undefined) {
    show(flags, started, `It applies to ${what}. Nothing was done${matched > 0 ? ": add --yes to do it" : ""}.`);
    return EXIT.ok;
  }
  console.error(
    `Started the job ${printableLine(id)} for ${what}. It goes on if this command ends; \`errand admin stop\` stops it.`,
  );
  return followJob(id, flags);
}

export async function stopJob(id: string, flags: AdminFlags): Promise<number> {
  await (await connect(flags))(`bulk/${encodeURIComponent(id)}/stop`, {});
  return followJob(id, flags, { meantToStop: true });
}

export async function followJob(id: string, flags: AdminFlags, { meantToStop = false } = {}): Promise<number> {
  const call = await connect(flags);
  for (let shown = 0; ; await sleep(POLL_MS)) {
    const job = await call<BulkJobDetail>(`bulk/${encodeURIComponent(id)}`);
    const { state, matched, done, skipped, failed, stopped, problems } = job;
    if (state !== "running") {
      const lines = problems.map(({ taskId, outcome, reason }) => printableLine(`${taskId} ${outcome}: ${reason}`));
      const more = skipped + failed - problems.length;
      if (more > 0) lines.push(`…and ${more} more.`);
      const rest = stopped > 0 ? ` The job was stopped, and left ${stopped} untouched.` : "";
      show(flags, job, [...lines, `${done} done, ${skipped} skipped, ${failed} failed.${rest}`].join("\n"));
      return failed > 0 || (stopped > 0 && !meantToStop) ? EXIT.error : EXIT.ok;
    }
    if (done + skipped + failed === shown) continue;
    shown = done + skipped + failed;
    console.error(`${shown} of ${matched}`);
  }
}
