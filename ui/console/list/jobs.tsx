import type { ReactNode } from "react";
import type { BulkJob } from "../../../src/operator/list-views.ts";
import { get } from "../operator.ts";
import { usePolled } from "../polling.ts";

const INTERVAL_MS = 3000;

export function JobProgress({ job: { matched, done, skipped, failed } }: { job: BulkJob }): ReactNode {
  return (
    <div className="row job">
      <progress aria-label="Progress" max={matched || 1} value={matched ? done + skipped + failed : 1} />
      <span>
        {done.toLocaleString()} of {matched.toLocaleString()} done
        {skipped > 0 && `, ${skipped.toLocaleString()} skipped`}
        {failed > 0 && `, ${failed.toLocaleString()} failed`}
      </span>
    </div>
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
      </div>
    ));
}
