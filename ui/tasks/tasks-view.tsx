import { ChevronLeft, ChevronRight, ListChecks, Search } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { readParts } from "../../src/protocol/content.ts";
import { stateName, TASK_STATES } from "../../src/protocol/states.ts";
import type { ListTasksRequest, ListTasksResponse, Task } from "../../src/protocol/types.ts";
import { useAction } from "../components/action.ts";
import { Breaches, Button, Empty, Notice, Problem, StateBadge } from "../components/basics.tsx";
import { Form, SelectField, TextField } from "../components/fields.tsx";
import { count, formatTime, shorten } from "../components/format.ts";
import { Agent } from "../state/agent.ts";
import type { Tab } from "../state/model.ts";
import { openTask } from "../state/thread/open.ts";
import { useFilter } from "./filter.ts";

const STATES = [["", "Any"] as const, ...TASK_STATES.map((state) => [state, stateName(state)] as const)];
const SIZES = ["5", "20", "50", "100"].map((size) => [size, size] as const);
const MAX_ROWS = 200;

interface Page extends ListTasksResponse {
  request: ListTasksRequest;
  /** The page tokens of this page and of all before it. */
  tokens: string[];
  breaches: string[];
}

export function TasksView({ tab }: { tab: Tab }): ReactNode {
  const [filter, setFilter] = useFilter(tab);
  const open = (taskId: string): void => openTask(tab, taskId);
  return (
    <div className="padded stack page">
      {tab.draft.version === "0.3" ? (
        <Notice>A2A 0.3 cannot list tasks on JSON-RPC. Open one by its id.</Notice>
      ) : (
        <Listing tab={tab} onOpen={open} />
      )}
      <Form className="filters" onSubmit={() => open(filter.id.trim())}>
        <TextField
          label="Open a task by its id"
          required
          value={filter.id}
          onChange={(id) => setFilter({ ...filter, id })}
        />
        <Button type="submit">Open</Button>
      </Form>
    </div>
  );
}

function Listing({ tab, onOpen }: { tab: Tab; onOpen(id: string): void }): ReactNode {
  const [filter, setFilter] = useFilter(tab);
  const [page, setPage] = useState<Page>();
  const action = useAction();
  const load = (request: ListTasksRequest, tokens: string[]): Promise<boolean> =>
    action.run(async () => {
      const { value, breaches } = await new Agent(tab).reply("ListTasks", { ...request, pageToken: tokens.at(-1) });
      setPage({ ...value, request, tokens, breaches });
    });
  const search = (): void => {
    const { status, contextId, after, pageSize } = filter;
    const statusTimestampAfter = after ? new Date(after).toISOString() : undefined;
    void load(
      {
        status: status || undefined,
        contextId: contextId.trim() || undefined,
        statusTimestampAfter,
        pageSize: Number(pageSize),
        historyLength: 1,
      },
      [],
    );
  };
  const begin = useEffectEvent(search);
  useEffect(() => begin(), []);

  return (
    <>
      <Form className="filters" onSubmit={search}>
        <SelectField
          label="State"
          value={filter.status}
          options={STATES}
          onChange={(status) => setFilter({ ...filter, status })}
        />
        <TextField
          label="Context"
          value={filter.contextId}
          onChange={(contextId) => setFilter({ ...filter, contextId })}
        />
        <TextField
          label="Changed after"
          type="datetime-local"
          max="9999-12-31T23:59"
          value={filter.after}
          onChange={(after) => setFilter({ ...filter, after })}
        />
        <SelectField
          label="Page size"
          value={filter.pageSize}
          options={SIZES}
          onChange={(pageSize) => setFilter({ ...filter, pageSize })}
        />
        <Button type="submit" look="primary" icon={Search} disabled={action.busy}>
          List tasks
        </Button>
      </Form>
      <Problem error={action.error} />
      <Breaches of={page?.breaches ?? []} />
      {page?.tasks.length === 0 && (
        <Empty icon={ListChecks} title="No tasks">
          <p>None of your tasks at this agent fits the filters.</p>
        </Empty>
      )}
      {page && page.tasks.length > 0 && <TaskTable tasks={page.tasks.slice(0, MAX_ROWS)} onOpen={onOpen} />}
      {page && (page.tasks.length > 0 || page.tokens.length > 0) && (
        <div className="row">
          <small className="grow">
            Page {page.tokens.length + 1} · {count(page.totalSize, "task")} in all
          </small>
          <Button
            icon={ChevronLeft}
            disabled={action.busy || page.tokens.length === 0}
            onClick={() => load(page.request, page.tokens.slice(0, -1))}
          >
            Previous
          </Button>
          <Button
            icon={ChevronRight}
            disabled={action.busy || !page.nextPageToken}
            onClick={() => load(page.request, [...page.tokens, page.nextPageToken])}
          >
            Next
          </Button>
        </div>
      )}
    </>
  );
}

function TaskTable({ tasks, onOpen }: { tasks: Task[]; onOpen(id: string): void }): ReactNode {
  return (
    <table aria-label="Tasks">
      <thead>
        <tr>
          <th>Task</th>
          <th className="snug">State</th>
          <th className="roomy">Last message</th>
          <th className="snug">Changed</th>
        </tr>
      </thead>
      <tbody>
        {tasks.map(({ id, status, history }) => (
          <tr key={id}>
            <td>
              <button
                type="button"
                className="link mono"
                title="Open it in the conversation"
                onClick={() => onOpen(id)}
              >
                {shorten(id, 100)}
              </button>
            </td>
            <td>
              <StateBadge state={status.state} />
            </td>
            <td className="roomy">{shorten(readParts((status.message ?? history?.at(-1))?.parts ?? []).text, 140)}</td>
            <td className="muted">{status.timestamp && formatTime(status.timestamp)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
