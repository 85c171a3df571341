/** Actions on many tasks. Each one shows a count before it starts, and then runs on the server as a job. */

import { type ReactNode, useEffect, useId, useState } from "react";
import type { BulkAction, BulkJobDetail, BulkStart } from "../../../src/operator/list-views.ts";
import { useAction } from "../../components/action.ts";
import { Button, Problem } from "../../components/basics.tsx";
import { Dialog } from "../../components/dialog.tsx";
import { Form, TextField } from "../../components/fields.tsx";
import { count } from "../../components/format.ts";
import { dialogState, useDialog } from "../dialog-state.ts";
import { get, post, request } from "../operator.ts";
import { Progress, TaskLink } from "../pieces.tsx";
import { refresh, usePolled } from "../polling.ts";
import { IfMayAct } from "../role.tsx";
import { JobProgress, StopJob } from "./jobs.tsx";

const PROGRESS_INTERVAL_MS = 400;

interface Wording {
  verb: string;
  /** What it applies to. */
  noun: string;
  effect: string;
  /** It ends the tasks, and so needs a reason. */
  ends?: true;
}

const WORDINGS: Record<BulkAction, Wording> = {
  resume: {
    verb: "Resume",
    noun: "failed task",
    effect:
      "Each goes on as a new task, and the steps that were done are not run again. A chain is resumed at its top, and counts once. Tasks that were resumed before are left out.",
  },
  release: {
    verb: "Release",
    noun: "held task",
    effect: "Each runs again, on the code that is served now. If that still does not match, it is held again.",
  },
  "retry-webhook": { verb: "Retry", noun: "dead webhook", effect: "Each delivers all that waits, in order." },
  fail: {
    verb: "Fail",
    noun: "held task",
    effect: "Each ends as failed, and all that it has delegated is canceled. What its steps have done stays done.",
    ends: true,
  },
  cancel: {
    verb: "Cancel",
    noun: "unfinished task",
    effect: "Each is canceled with all that it has delegated. What its steps have done stays done.",
    ends: true,
  },
};

interface Intent {
  action: BulkAction;
  filter: object;
  onStart?(): void;
}

const dialog = dialogState<Intent>();

export function BulkButton({ label, ...intent }: Intent & { label?: string }): ReactNode {
  const { verb, ends } = WORDINGS[intent.action];
  return (
    <IfMayAct>
      <Button look={ends ? "danger" : "plain"} onClick={() => dialog.open(intent)}>
        {label ?? verb}…
      </Button>
    </IfMayAct>
  );
}

export function BulkDialogs(): ReactNode {
  const intent = useDialog(dialog);
  return intent && <BulkDialog {...intent} />;
}

function BulkDialog({ action, filter, onStart }: Intent): ReactNode {
  const { verb, noun, effect, ends } = WORDINGS[action];
  const [reason, setReason] = useState("");
  const [jobId, setJobId] = useState<string>();
  const { busy, error, run } = useAction();
  const form = useId();
  // It is counted again after a refused start, because every `post` refreshes the polls.
  const counted = usePolled<BulkStart>(
    jobId ? undefined : action,
    async (signal) => (await request("bulk", { body: { action, filter, dryRun: true }, signal })).json(),
    Infinity,
  );
  if (jobId) return <JobDialog id={jobId} />;
  const matched = counted.value?.matched;
  const start = async (): Promise<void> => {
    const body = { action, filter, atMost: matched, reason: ends && reason.trim() };
    setJobId((await post<BulkStart>("bulk", body)).id);
    onStart?.();
  };
  return (
    <Dialog
      title={`${verb} ${noun}s?`}
      onClose={dialog.close}
      actions={
        <>
          <Button onClick={dialog.close}>Leave them</Button>
          <Button type="submit" form={form} look={ends ? "destructive" : "primary"} disabled={busy || !matched}>
            {matched ? `${verb} ${count(matched, noun)}` : verb}
          </Button>
        </>
      }
    >
      <Form id={form} className="stack" onSubmit={() => run(start)}>
        <Progress of={counted} />
        {matched !== undefined && (
          <p>
            <strong>This applies to {matched > 0 ? count(matched, noun) : "nothing that you have chosen"}.</strong>
          </p>
        )}
        <p>{effect}</p>
        {ends && (
          <TextField
            label="Reason"
            hint="It goes into each task's audit, and the caller can read it."
            required
            pattern=".*\S.*"
            maxLength={1000}
            value={reason}
            onChange={setReason}
          />
        )}
        <Problem error={error} />
      </Form>
    </Dialog>
  );
}

function JobDialog({ id }: { id: string }): ReactNode {
  const polled = usePolled<BulkJobDetail>(
    id,
    async (signal, last) => (last && last.state !== "running" ? last : get(`bulk/${id}`, signal)),
    PROGRESS_INTERVAL_MS,
  );
  const job = polled.value;
  const isDone = job !== undefined && job.state !== "running";
  useEffect(() => {
    if (isDone) refresh();
  }, [isDone]);
  return (
    <Dialog
      title={`The job is ${job?.state ?? "running"}`}
      onClose={dialog.close}
      actions={
        <>
          {!isDone && <StopJob id={id} />}
          <Button onClick={dialog.close}>{isDone ? "Done" : "Let it run"}</Button>
        </>
      }
    >
      <div className="stack">
        <Progress of={polled} />
        {job && <JobProgress job={job} />}
        {!isDone && <p className="muted">It goes on if you close this page, or if the server restarts.</p>}
        {job?.problems.map(({ taskId, outcome, reason }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a task with several webhooks is listed for each
          <small key={index}>
            <TaskLink id={taskId} /> {outcome}: {reason}
          </small>
        ))}
      </div>
    </Dialog>
  );
}
