/** The operator's actions on a task. Each one that cannot be undone asks for confirmation. */

import { Ban, Check, CircleX, type LucideIcon, Play, RotateCw, Send, StepForward } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import type { TaskDetail, TaskSummary } from "../../src/operator/views.ts";
import { useAction } from "../components/action.ts";
import { Button, Notice, Problem } from "../components/basics.tsx";
import { Dialog } from "../components/dialog.tsx";
import { Form, TextField } from "../components/fields.tsx";
import { dialogState, useDialog } from "./dialog-state.ts";
import { act, useAgentNames } from "./operator.ts";
import { shortId } from "./pieces.tsx";
import { IfMayAct } from "./role.tsx";
import { navigate, taskAddress } from "./route.ts";
import { Versions } from "./versions.tsx";

type TaskAction = TaskDetail["actions"][number];

interface Wording {
  icon: LucideIcon;
  button: string;
  title: string;
  effect: string;
  confirm: string;
  /** It ends the task, and so needs a reason. */
  ends?: true;
}

const WORDINGS: Record<TaskAction, Wording> = {
  cancel: {
    icon: Ban,
    button: "Cancel…",
    title: "Cancel this task?",
    effect:
      "It is canceled with all that it has delegated, here and on other servers. What its steps have done stays done.",
    confirm: "Cancel the task",
    ends: true,
  },
  resume: {
    icon: StepForward,
    button: "Resume…",
    title: "Resume as a new task?",
    effect:
      "A new task starts from this one's last checkpoint, for the same caller. The steps that were done are not run again, here or in its children; the one that failed is. This task stays as it is.",
    confirm: "Start the new task",
  },
  release: {
    icon: Play,
    button: "Release…",
    title: "Release this task?",
    effect: "It runs again, on the code that is served now. If that still does not match its record, it is held again.",
    confirm: "Release the task",
  },
  accept: {
    icon: Check,
    button: "Accept…",
    title: "Accept this change?",
    effect:
      "The task goes on as if both versions were the same: an answer or a result that it has for the first counts for the second. Accept only what you know to be harmless, such as a rewording.",
    confirm: "Accept the change",
  },
  resend: {
    icon: Send,
    button: "Send again…",
    title: "Send the delegation again?",
    effect:
      "Its agent starts the work anew, and may repeat what the earlier task did there, such as a payment. Find out first what that was.",
    confirm: "Send it again",
  },
  fail: {
    icon: CircleX,
    button: "Fail…",
    title: "Fail this task?",
    effect: "It ends as failed, and all that it has delegated is canceled. What its steps have done stays done.",
    confirm: "Fail the task",
    ends: true,
  },
};

interface Intent {
  action: TaskAction;
  task: TaskSummary;
  /** The change that "accept" applies to. */
  change?: TaskDetail["change"];
}

const dialog = dialogState<Intent>();

export function ActionButton(intent: Intent): ReactNode {
  const { icon, button, ends } = WORDINGS[intent.action];
  return (
    <IfMayAct>
      <Button icon={icon} look={ends ? "danger" : "plain"} onClick={() => dialog.open(intent)}>
        {button}
      </Button>
    </IfMayAct>
  );
}

export function Confirmations(): ReactNode {
  const intent = useDialog(dialog);
  return intent && <Confirmation {...intent} />;
}

function Confirmation({ action, task, change }: Intent): ReactNode {
  const wording = WORDINGS[action];
  const [reason, setReason] = useState("");
  const { busy, error, run } = useAction();
  const nameOf = useAgentNames();
  const form = useId();
  const confirm = async (): Promise<void> => {
    const body = wording.ends ? { reason: reason.trim() } : action === "accept" ? { changeId: change?.id } : {};
    const { id } = await act(task.id, action, body);
    dialog.close();
    if (id !== task.id) navigate(taskAddress(id));
  };
  return (
    <Dialog
      title={wording.title}
      onClose={dialog.close}
      actions={
        <>
          <Button onClick={dialog.close}>Leave it</Button>
          <Button type="submit" form={form} look={wording.ends ? "destructive" : "primary"} disabled={busy}>
            {wording.confirm}
          </Button>
        </>
      }
    >
      <Form id={form} className="stack" onSubmit={() => run(confirm)}>
        <p>
          <strong>{nameOf(task.agent)}</strong> <code className="muted">{shortId(task.id)}</code>
        </p>
        <p>{wording.effect}</p>
        {action === "accept" && change && <Versions of={change} />}
        {action === "resume" && task.parentTaskId && (
          <Notice tone="warn">
            This task was delegated, and its parent does not go on by itself. To go on with the chain, resume the task
            at its top.
          </Notice>
        )}
        {action === "resume" && task.reruns && (
          <Notice tone="warn">
            This task has been run again from a step. A resume knows nothing of that, and would do the same work once
            more.
          </Notice>
        )}
        {wording.ends && (
          <TextField
            label="Reason"
            hint="It goes into the audit, and the caller can read it."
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

export function RetryWebhook({ taskId, id }: { taskId: string; id: string }): ReactNode {
  const { busy, error, run } = useAction();
  return (
    <IfMayAct>
      <Button icon={RotateCw} disabled={busy} onClick={() => run(() => act(taskId, "retry-webhook", { id }))}>
        Retry
      </Button>
      <Problem error={error} />
    </IfMayAct>
  );
}
