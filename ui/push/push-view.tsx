import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { maskUrl } from "../../src/client/tap.ts";
import type { TaskPushNotificationConfig } from "../../src/protocol/types.ts";
import { useAction } from "../components/action.ts";
import { Badge, Button, IconButton, Notice, PagedList, Problem } from "../components/basics.tsx";
import { Form, SelectField, TextField } from "../components/fields.tsx";
import { Agent } from "../state/agent.ts";
import { useForm } from "../state/forms.ts";
import { liveOf } from "../state/live.ts";
import type { Tab } from "../state/model.ts";
import { addBuiltIn, BUILT_IN, hookKey, useHooks } from "../state/push-hooks.ts";
import { offerUndo } from "../state/undo.ts";
import { Notifications } from "./notifications.tsx";

const TARGETS = [
  ["own", "The built-in receiver"],
  ["other", "Another webhook"],
] as const;

export function PushView({ tab }: { tab: Tab }): ReactNode {
  const form = useForm(`push task ${tab.id}`, { taskId: tab.taskId ?? liveOf(tab).exchange?.fold.task?.id ?? "" });
  const { taskId } = form.values;
  const onOldPort = Object.values(useHooks()).filter(({ tabId, problem }) => tabId === tab.id && problem);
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
  const remove = (config: TaskPushNotificationConfig, task: string): Promise<boolean> =>
    apply(task, async (agent) => {
      const key = hookKey(tab, task);
      const hook = config.id === BUILT_IN ? useHooks.get(key) : undefined;
      await agent.reply("DeleteTaskPushNotificationConfig", { taskId: task, id: config.id ?? "" });
      if (hook) useHooks.set(key, undefined);
      // An agent does not give back a config's credentials, so such a config cannot be made again.
      if (config.authentication) return;
      offerUndo("The push config was deleted", async () => {
        await agent.reply("CreateTaskPushNotificationConfig", { ...config, taskId: task });
        if (hook) useHooks.set(key, hook);
        await apply(task);
      });
    });

  return (
    <div className="padded page halves">
      <section className="stack" aria-label="Push configs">
        <h2>Push configs</h2>
        {tab.card && !tab.card.card.capabilities.pushNotifications && (
          <Notice tone="warn">The card does not say that the agent sends push notifications.</Notice>
        )}
        <Form className="filters" onSubmit={() => apply(taskId.trim())}>
          <TextField label="Task" value={taskId} onChange={(typed) => form.change({ taskId: typed })} />
          <Button type="submit" disabled={action.busy}>
            List configs
          </Button>
        </Form>
        <Problem error={action.error} />
        {onOldPort.map(({ taskId, problem }) => (
          <Notice key={taskId} tone="warn">
            The task {taskId} still notifies the workbench's old port. {problem} This is tried again every few seconds.
          </Notice>
        ))}
        {configs?.all.length === 0 && <p className="muted">The task has no push config.</p>}
        <PagedList of={configs?.all ?? []} pageSize={50}>
          {({ id = "", url, ...rest }) => (
            <div className="file">
              <Badge>{id || "no id"}</Badge>
              <code className="grow" title={maskUrl(url)}>
                {maskUrl(url)}
              </code>
              <IconButton
                icon={Trash2}
                label={`Delete the config ${id}`}
                onClick={() => configs && remove({ ...rest, id, url }, configs.taskId)}
              />
            </div>
          )}
        </PagedList>
        <NewConfig tab={tab} busy={action.busy} onAdd={(add) => apply(taskId.trim(), () => add(taskId.trim()))} />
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
  onAdd(add: (taskId: string) => Promise<unknown>): void;
}): ReactNode {
  const { values: form, change } = useForm(`push config ${tab.id}`, {
    target: "own",
    publicUrl: "",
    url: "",
    token: "",
  });
  const add = (taskId: string): Promise<unknown> => {
    if (form.target === "own") return addBuiltIn(tab, taskId, form.publicUrl.trim() || undefined);
    const config = { taskId, url: form.url.trim(), token: form.token.trim() || undefined };
    return new Agent(tab).reply("CreateTaskPushNotificationConfig", config);
  };
  return (
    <Form className="stack panel" onSubmit={() => onAdd(add)}>
      <SelectField label="Notify" value={form.target} options={TARGETS} onChange={(target) => change({ target })} />
      {form.target === "own" ? (
        <TextField
          label="Public URL (optional)"
          hint="For an agent on another machine: a tunnel to the workbench's port."
          value={form.publicUrl}
          onChange={(publicUrl) => change({ publicUrl })}
        />
      ) : (
        <>
          <TextField label="Webhook URL" required value={form.url} onChange={(url) => change({ url })} />
          <TextField label="Token (optional)" secret value={form.token} onChange={(token) => change({ token })} />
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
