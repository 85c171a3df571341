import { type ReactNode, useId, useState } from "react";
import type { ErasureCount } from "../../../src/operator/list-views.ts";
import type { Erasure, TaskSummary } from "../../../src/operator/views.ts";
import { useAction } from "../../components/action.ts";
import { Button, Notice, Problem } from "../../components/basics.tsx";
import { Dialog } from "../../components/dialog.tsx";
import { Form, TextField } from "../../components/fields.tsx";
import { count } from "../../components/format.ts";
import { post, request } from "../operator.ts";
import { Progress } from "../pieces.tsx";
import { usePolled } from "../polling.ts";
import { replaceRoute } from "../route.ts";

interface Scope {
  label: string;
  hint: string;
  body: object;
}

function scopesOf({ id, contextId, caller: { tenant, subject, onBehalfOf } }: TaskSummary): Scope[] {
  const of = (caller: string, hint: string): Scope => ({
    label: `Everything of ${caller}`,
    hint,
    body: { caller, tenant },
  });
  const isForOthers = onBehalfOf !== undefined || subject.startsWith("agent:");
  const within = tenant === "default" ? "" : ` in the tenant ${tenant}`;
  return [
    { label: "This task", hint: id, body: { taskId: id } },
    // Another caller may have a context of the same id.
    { label: "Its whole context", hint: contextId, body: { contextId, caller: onBehalfOf ?? subject, tenant } },
    ...(onBehalfOf ? [of(onBehalfOf, `All that was asked for this user${within}`)] : []),
    // A caller that acts for others, such as a parent agent, has the tasks of many users.
    ...(isForOthers ? [] : [of(subject, `All tasks and replies of this caller${within}, at every agent`)]),
  ];
}

function Extent({ of: { tasks, replies, unfinished, users } }: { of: ErasureCount }): ReactNode {
  return (
    <Notice tone={users > 1 ? "bad" : "warn"}>
      This erases {count(tasks, "task")}
      {replies > 0 && ` and ${count(replies, "direct reply", "direct replies")}`}
      {users > 1 && `, of ${users} different users`}.
      {unfinished > 0 && ` ${count(unfinished, "task is", "tasks are")} unfinished.`}
    </Notice>
  );
}

export function EraseDialog({ task, onClose }: { task: TaskSummary; onClose(): void }): ReactNode {
  const scopes = scopesOf(task);
  const [chosen, setChosen] = useState(0);
  const [word, setWord] = useState("");
  const [erased, setErased] = useState<Erasure>();
  const { busy, error, run } = useAction();
  const form = useId();
  const counted = usePolled<ErasureCount>(
    erased ? undefined : `${chosen}`,
    async (signal) => (await request("erase", { body: { ...scopes[chosen]?.body, dryRun: true }, signal })).json(),
    Infinity,
  );
  const extent = counted.isStale ? undefined : counted.value;
  const erase = (): void => void run(async () => setErased(await post<Erasure>("erase", scopes[chosen]?.body ?? {})));

  if (erased) {
    const { tasks, replies, remaining } = erased;
    const leave = (): void => replaceRoute("#/tasks");
    return (
      <Dialog
        key="erased"
        title={remaining.length > 0 ? "Partly erased" : "Erased"}
        onClose={leave}
        actions={
          <>
            {remaining.length > 0 && (
              <Button disabled={busy} onClick={erase}>
                Erase the rest
              </Button>
            )}
            <Button look="primary" onClick={leave}>
              Go to the tasks
            </Button>
          </>
        }
      >
        <p>
          The store no longer has {count(tasks, "task")}
          {replies > 0 && ` and ${count(replies, "direct reply", "direct replies")}`}.
        </p>
        {remaining.length > 0 && (
          <Notice tone="warn">
            {count(remaining.length, "task is", "tasks are")} still canceling work on another server, and can be erased
            after that.
          </Notice>
        )}
        <Problem error={error} />
      </Dialog>
    );
  }
  return (
    <Dialog
      title="Erase from the store?"
      onClose={onClose}
      actions={
        <>
          <Button onClick={onClose}>Leave it</Button>
          <Button
            type="submit"
            form={form}
            look="destructive"
            disabled={busy || !extent || word.trim().toLowerCase() !== "erase"}
          >
            Erase for good
          </Button>
        </>
      }
    >
      <Form id={form} className="stack" onSubmit={erase}>
        <p>
          Messages, artifacts, steps and names are deleted, with those of the tasks that were delegated on this server.
          The audit keeps only times, verdicts and who erased it. What is unfinished is canceled first.{" "}
          <strong>This cannot be undone.</strong>
        </p>
        <fieldset className="scopes" aria-label="What to erase">
          {scopes.map(({ label, hint }, index) => (
            <label key={hint}>
              <input type="radio" name="scope" checked={index === chosen} onChange={() => setChosen(index)} />
              <strong>{label}</strong>
              <small>{hint}</small>
            </label>
          ))}
        </fieldset>
        {extent ? <Extent of={extent} /> : <Progress of={{ ...counted, value: undefined }} />}
        <TextField label="Type “erase” to confirm" value={word} onChange={setWord} />
        <Problem error={error} />
      </Form>
    </Dialog>
  );
}
