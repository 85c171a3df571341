/** Runs a task again from the selected step, after showing what that repeats. */
import { RotateCcw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { notesOn, type RerunPlan } from "../../../src/operator/rerun/views.ts";
import { useAction } from "../../components/action.ts";
import { Button, Notice, Problem, Scroller } from "../../components/basics.tsx";
import { Dialog } from "../../components/dialog.tsx";
import { ApiError, act, request, taskPath } from "../operator.ts";
import { Outcome, Progress, TaskLink } from "../pieces.tsx";
import { usePolled } from "../polling.ts";
import { navigate, taskAddress } from "../route.ts";

interface Step {
  taskId: string;
  /** The step's key. */
  step: string;
}

export function RunAgain(props: Step): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button icon={RotateCcw} onClick={() => setOpen(true)}>
        Run again from here…
      </Button>
      {isOpen && <RunAgainDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

/** A refusal is an answer, and is not asked for again. */
async function loadPlan({ taskId, step }: Step, signal: AbortSignal): Promise<RerunPlan | { refusal: string }> {
  try {
    return await (await request(taskPath(taskId, "rerun"), { body: { step, dryRun: true }, signal })).json();
  } catch (error) {
    if (error instanceof ApiError && error.status >= 400 && error.status < 500) return { refusal: error.message };
    throw error;
  }
}

function RunAgainDialog({ taskId, step, onClose }: Step & { onClose(): void }): ReactNode {
  const { busy, error, run } = useAction();
  // The first plan stays. After a lost response a newer one would start a second task.
  const [answer, setAnswer] = useState<Awaited<ReturnType<typeof loadPlan>>>();
  const polled = usePolled(
    answer ? undefined : step,
    async (signal) => setAnswer(await loadPlan({ taskId, step }, signal)),
    Infinity,
  );
  const plan = answer && "confirm" in answer ? answer : undefined;
  const start = async (): Promise<void> => {
    const { id } = await act(taskId, "rerun", { step, confirm: plan?.confirm });
    onClose();
    navigate(taskAddress(id));
  };
  return (
    <Dialog
      title="Run again from this step?"
      onClose={onClose}
      actions={
        <>
          <Button onClick={onClose}>Leave it</Button>
          <Button look="destructive" disabled={busy || !plan} onClick={() => run(start)}>
            Run it again
          </Button>
        </>
      }
    >
      <div className="stack">
        {!answer && <Progress of={polled} />}
        {answer && "refusal" in answer && <Notice tone="warn">{answer.refusal}</Notice>}
        {plan && <Plan of={plan} named={taskId} />}
        <Problem error={error} />
      </div>
    </Dialog>
  );
}

function Plan({ of: plan, named }: { of: RerunPlan; named: string }): ReactNode {
  return (
    <>
      {plan.taskId !== named && (
        <p>
          This task was resumed, so the record of <TaskLink id={plan.taskId} /> is used.
        </p>
      )}
      <Notice tone="warn">
        These are done again, under new idempotency keys. A payment or a message among them happens a second time.
      </Notice>
      <Scroller label="What is repeated" className="repeated">
        <ul>
          {plan.repeated.map(({ key, operation, outcome }) => (
            <li key={key}>
              <span>{operation}</span> <Outcome of={outcome} />
            </li>
          ))}
          {plan.omitted && <li>and {plan.omitted} more</li>}
        </ul>
      </Scroller>
      {notesOn(plan).map((note) => (
        <p key={note}>{note}</p>
      ))}
    </>
  );
}
