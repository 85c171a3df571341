import type { ReactNode } from "react";
import type { BulkJob } from "../../../src/operator/list-views.ts";
import { useAction } from "../../components/action.ts";
import { Button, Problem } from "../../components/basics.tsx";
import { get, post } from "../operator.ts";
import { usePolled } from "../polling.ts";
import { IfMayAct } from "../role.tsx";

const INTERVAL_MS = 3000;

export function JobProgress({ job: { matched, done, skipped, failed, stopped } }: { job: BulkJob }): ReactNode {
  return (
    <div className="row job">
      <progress aria-label="Progress" max={matched || 1} value={matched ? done + skipped + failed : 1} />
      <span>
        {done.toLocaleString()} of {matched.toLocaleString()} done
        {skipped > 0 && `, ${skipped.toLocaleString()} skipped`}
        {failed > 0 && `, ${failed.toLocaleString()} failed`}
        {stopped > 0 && `, ${stopped.toLocaleString()} left untouched`}
      </span>
    </div>
  );
}

/** It does not ask first, because every moment counts, and a new job can take the rest. */
export function StopJob({ id }: { id: string }): ReactNode {
  const { busy, error, run } = useAction();
  return (
    <IfMayAct>
      <Problem error={error} />
      <Button look="danger" disabled={busy} onClick={() => run(() => post(`bulk/${id}/stop`, {}))}>
        Stop the job
      </Button>
    </IfMayAct>
  );
}

/** The bulk jobs that are under way, whoever started them. */
export function RunningJobs(): ReactNode {
  const { value } = usePolled("jobs", (signal) => get<{ jobs: BulkJob[] }>("bulk", signal), INTERVAL_MS);
  return value?.jobs
    .filter(({ state }) => state === "running")
    .map((job) => (
      <div key={job.id} className="row bulk-bar">
        <strong>
          Bulk {job.action}
          {job.by && ` by ${job.by}`}
        </strong>
        <JobProgress job={job} />
        <StopJob id={job.id} />
      </div>
    ));
}
