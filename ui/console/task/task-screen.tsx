import { Search, SearchX, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { TaskDetail, TaskSummary } from "../../../src/operator/views.ts";
import { isInterrupted } from "../../../src/protocol/states.ts";
import { Button, Empty, Notice } from "../../components/basics.tsx";
import { Tabs } from "../../components/tabs.tsx";
import { Id } from "../../content/task.tsx";
import { Deadline } from "../../conversation/deadline.tsx";
import { ActionButton, RetryWebhook } from "../actions.tsx";
import { costOf, duration, lengthOf, nameOf, skillOf } from "../format.ts";
import { ApiError, get, serverNow, taskPath, useAgentNames, useServerStatus } from "../operator.ts";
import { Progress, TaskLink, TaskState, When } from "../pieces.tsx";
import { usePolled } from "../polling.ts";
import { Questions } from "../questions.tsx";
import { IfMayAct } from "../role.tsx";
import { replaceRoute, taskAddress, withQuery } from "../route.ts";
import { TimelinePane } from "../timeline/timeline-pane.tsx";
import { AuditPane } from "./audit-pane.tsx";
import { ContentPane } from "./content-pane.tsx";
import { EraseDialog } from "./erase-dialog.tsx";
import { Failure } from "./error-trace.tsx";
import { HoldVersions } from "./hold-versions.tsx";
import { SaveCase } from "./save-case.tsx";
import { TreePane } from "./tree-pane.tsx";

export function TaskScreen({ id, pane }: { id: string; pane: string | undefined }): ReactNode {
  const polled = usePolled(id, (signal) => get<TaskDetail>(taskPath(id), signal));
  const [erasing, setErasing] = useState<TaskSummary>();
  const isMissing = polled.error instanceof ApiError && polled.error.status === 404;
  return (
    <div className="stack">
      {isMissing ? <Missing id={id} /> : <Progress of={polled} />}
      {!isMissing && polled.value && <Found detail={polled.value} pane={pane} onErase={setErasing} />}
      {erasing && <EraseDialog task={erasing} onClose={() => setErasing(undefined)} />}
    </div>
  );
}

function Missing({ id }: { id: string }): ReactNode {
  return (
    <Empty icon={SearchX} title="There is no such task">
      <p>It may be another server's, or have been erased, or be older than the store keeps.</p>
      <a className="button" href={withQuery("#/tasks", { id })}>
        Search for this id
      </a>
    </Empty>
  );
}

function takeFocus(heading: HTMLElement | null): void {
  // The link that led here has been removed, so nothing has the focus.
  if (document.activeElement === document.body) heading?.focus();
}

interface FoundProps {
  detail: TaskDetail;
  pane: string | undefined;
  onErase(task: TaskSummary): void;
}

function Found({ detail, pane, onErase }: FoundProps): ReactNode {
  const { task, actions, questions, webhooks, change, failure } = detail;
  const agentName = useAgentNames();
  const hasFailed = task.state === "TASK_STATE_FAILED" || task.state === "TASK_STATE_REJECTED";
  return (
    <>
      <div className="task-head">
        <h2 tabIndex={-1} ref={takeFocus}>
          {agentName(task.agent)}
        </h2>
        <span role="status">
          <TaskState of={task} />
        </span>
        <Id of={task.id} name="task's id" />
        <div className="row">
          {actions.map((action) => (
            <ActionButton key={action} action={action} task={task} change={change} />
          ))}
          <SaveCase id={task.id} />
          <IfMayAct>
            <Button icon={Trash2} look="quiet" onClick={() => onErase(task)}>
              Erase…
            </Button>
          </IfMayAct>
        </div>
      </div>
      <Summary task={task} />
      {task.held !== undefined ? (
        <Notice tone="warn">
          <strong>Held for an operator:</strong> {task.held}
        </Notice>
      ) : (
        task.statusText &&
        !failure &&
        !isInterrupted(task.state) &&
        task.state !== "TASK_STATE_COMPLETED" && <Notice tone={hasFailed ? "bad" : "plain"}>{task.statusText}</Notice>
      )}
      <HoldVersions of={detail} />
      {failure && <Failure of={failure} told={hasFailed ? task.statusText : undefined} />}
      {webhooks
        .filter(({ state }) => state === "dead")
        .map(({ id, destination, error }) => (
          <Notice key={id} tone="bad">
            <p>
              <strong>The webhook to {destination} was given up.</strong> {error}
            </p>
            <RetryWebhook taskId={task.id} id={id} />
          </Notice>
        ))}
      <Questions of={questions} />
      <Tabs
        className="flowing"
        label="About the task"
        value={pane}
        onChange={(chosen) => replaceRoute(taskAddress(task.id, chosen))}
        panes={[
          { id: "timeline", label: "Timeline", content: <TimelinePane detail={detail} /> },
          { id: "tree", label: "Delegations", content: <TreePane id={task.id} /> },
          { id: "audit", label: "Audit", content: <AuditPane id={task.id} /> },
          { id: "content", label: "Content", content: <ContentPane task={task} /> },
          { id: "ids", label: "Ids", content: <Ids task={task} /> },
        ]}
      />
    </>
  );
}

function Summary({ task }: { task: TaskSummary }): ReactNode {
  const { caller, skill, createdAt, endedAt, deadline, parentTaskId, resumedFrom, resumedAs, rerunOf, reruns } = task;
  const skew = useServerStatus((status) => status.skew);
  const callers = withQuery("#/tasks", { caller: caller.subject, tenant: caller.tenant });
  const facts: [string, ReactNode][] = [
    [
      "Caller",
      <a key="caller" href={callers}>
        {nameOf(caller)}
      </a>,
    ],
    ["Skill", skillOf(skill)],
    ["Version", task.version],
    ["Started", <When key="start" at={createdAt} />],
    [endedAt ? "Took" : "So far", duration(lengthOf(createdAt, endedAt, serverNow()))],
    ["Cost", costOf(task.cost)],
    ["Delegated by", parentTaskId && <TaskLink id={parentTaskId} />],
    ["Resumed from", resumedFrom && <TaskLink id={resumedFrom} />],
    ["Resumed as", resumedAs && <TaskLink id={resumedAs} />],
    ["Runs again", rerunOf && <TaskLink id={rerunOf} />],
    ["Last run again as", reruns?.slice(-1).map((id) => <TaskLink key={id} id={id} />)],
    ["Deadline", deadline && !endedAt && <Deadline at={deadline} skew={skew} />],
  ];
  return (
    <dl className="vitals">
      {facts
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

function Ids({ task }: { task: TaskSummary }): ReactNode {
  const ids = {
    Task: task.id,
    Context: task.contextId,
    Message: task.messageId,
    Trace: task.traceId,
    Request: task.requestId,
    "Parent task": task.parentTaskId,
  };
  return (
    <dl className="facts">
      {Object.entries(ids).map(
        ([name, id]) =>
          id && (
            <div key={name}>
              <dt>{name}</dt>
              <dd className="findable">
                <Id of={id} name={`${name.toLowerCase()}'s id`} />
                <a
                  className="button quiet square"
                  href={withQuery("#/tasks", { id })}
                  title={`Find tasks with the ${name.toLowerCase()}'s id`}
                >
                  <Search aria-hidden />
                </a>
              </dd>
            </div>
          ),
      )}
    </dl>
  );
}
