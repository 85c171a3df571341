import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { maskUrl } from "../../src/client/tap.ts";
import type { TaskPushNotificationConfig } from "../../src/protocol/types.ts";
import type { ReceiverAddress } from "../../src/workbench/api.ts";
import { useAction } from "../components/action.ts";
import { Badge, Button, IconButton, Notice, PagedList, Problem } from "../components/basics.tsx";
import { Form, SelectField, TextField } from "../components/fields.tsx";
import { Agent } from "../state/agent.ts";
import { api } from "../state/api.ts";
import { liveOf } from "../state/live.ts";
import type { Tab } from "../state/model.ts";
import { Notifications } from "./notifications.tsx";

const BUILT_IN = "workbench";
const TARGETS = [
  ["own", "The built-in receiver"],
  ["other", "Another webhook"],
] as const;

export function PushView({ tab }: { tab: Tab }): ReactNode {
  const [taskId, setTaskId] = useState(() => tab.taskId ?? liveOf(tab).exchange?.fold.task?.id ?? "");
  const [configs, setConfigs] = useState<{ taskId: string; all: TaskPushNotificationConfig[] }>();
  const action = useAction();
  /** Makes a change, if there is one, and then reloads the configs. */
  const apply = (id: string, change?: (agent: Agent) => Promise<unknown>): Promise<boolean> =>
    action.run(async () => {
      if (id === "") throw new Error("A push config belongs to a task. Give the task's id.");
      const agent = new Agent(tab);
      await change?.(agent);
      setConfigs({
        taskId: id,
        all: (await agent.reply("ListTaskPushNotificationConfigs", { taskId: id })).value.configs,
      });
    });
  const begin = useEffectEvent(() => void (taskId && apply(taskId)));
  useEffect(() => begin(), []);
  const add = (config: () => Promise<TaskPushNotificationConfig>): void =>
    void apply(taskId.trim(), async (agent) =>
      agent.reply("CreateTaskPushNotificationConfig", { ...(await config()), taskId: taskId.trim() }),
    );

  return (
    <div className="padded page halves">
      <section className="stack" aria-label="Push configs">
        <h2>Push configs</h2>
        {tab.card && !tab.card.card.capabilities.pushNotifications && (
          <Notice tone="warn">The card does not say that the agent sends push notifications.</Notice>
        )}
        <Form className="filters" onSubmit={() => apply(taskId.trim())}>
          <TextField label="Task" value={taskId} onChange={setTaskId} />
          <Button type="submit" disabled={action.busy}>
            List configs
          </Button>
        </Form>
        <Problem error={action.error} />
        {configs?.all.length === 0 && <p className="muted">The task has no push config.</p>}
        <PagedList of={configs?.all ?? []} pageSize={50}>
          {({ id = "", url }) => (
            <div className="file">
              <Badge>{id || "no id"}</Badge>
              <code className="grow" title={maskUrl(url)}>
                {maskUrl(url)}
              </code>
              <IconButton
                icon={Trash2}
                label={`Delete the config ${id}`}
                onClick={() =>
                  configs &&
                  apply(configs.taskId, (agent) =>
                    agent.reply("DeleteTaskPushNotificationConfig", { taskId: configs.taskId, id }),
                  )
                }
              />
            </div>
          )}
        </PagedList>
        <NewConfig tab={tab} busy={action.busy} onAdd={add} />
      </section>
      <Notifications />
    </div>
  );
}

function NewConfig({
  tab,
  busy,
  onAdd,
}: {
  tab: Tab;
  busy: boolean;
  onAdd(config: () => Promise<TaskPushNotificationConfig>): void;
}): ReactNode {
  const [form, setForm] = useState({ target: "own", publicUrl: "", url: "", token: "" });
  const config = async (): Promise<TaskPushNotificationConfig> => {
    if (form.target === "other") return { url: form.url.trim(), token: form.token.trim() || undefined };
    if (!tab.card) throw new Error("Fetch the Agent Card first: it says who signs the notifications.");
    return {
      id: BUILT_IN,
      ...(await api<ReceiverAddress>("receivers", {
        card: tab.card.json,
        publicUrl: form.publicUrl.trim() || undefined,
      })),
    };
  };
  return (
    <Form className="stack panel" onSubmit={() => onAdd(config)}>
      <SelectField
        label="Notify"
        value={form.target}
        options={TARGETS}
        onChange={(target) => setForm({ ...form, target })}
      />
      {form.target === "own" ? (
        <TextField
          label="Public URL (optional)"
          hint="For an agent on another machine: a tunnel to the workbench's port."
          value={form.publicUrl}
          onChange={(publicUrl) => setForm({ ...form, publicUrl })}
        />
      ) : (
        <>
          <TextField label="Webhook URL" required value={form.url} onChange={(url) => setForm({ ...form, url })} />
          <TextField
            label="Token (optional)"
            secret
            value={form.token}
            onChange={(token) => setForm({ ...form, token })}
          />
        </>
      )}
      <div className="row">
        <Button type="submit" look="primary" icon={Plus} disabled={busy}>
          Add config
        </Button>
      </div>
    </Form>
  );
}
