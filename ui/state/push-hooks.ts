/** Adds the built-in receiver to a task, and adds it again when the workbench comes back at another port. */
import { z } from "zod";
import { ErrandError } from "../../src/protocol/errors.ts";
import type { ReceiverAddress } from "../../src/workbench/api.ts";
import { Agent } from "./agent.ts";
import { api } from "./api.ts";
import type { Tab } from "./model.ts";
import { persisted } from "./saving/persisted.ts";
import { tabById } from "./workspace.ts";

export const BUILT_IN = "workbench";
const RETRY_MS = 3000;

const hookSchema = z.object({ tabId: z.string(), taskId: z.string(), url: z.string(), problem: z.string().optional() });

/** The push configs that point at a workbench's own port. One behind a tunnel keeps its public URL. */
export const useHooks = persisted("push-configs", { schema: hookSchema });

export const hookKey = (tab: Tab, taskId: string): string => `${tab.id} ${taskId}`;

async function register(tab: Tab, taskId: string, request: object): Promise<string> {
  const address = await api<ReceiverAddress>("receivers", request);
  await new Agent(tab).reply("CreateTaskPushNotificationConfig", { ...address, id: BUILT_IN, taskId });
  return address.url;
}

export async function addBuiltIn(tab: Tab, taskId: string, publicUrl?: string): Promise<void> {
  const url = await register(tab, taskId, { card: tab.card?.json, publicUrl });
  useHooks.set(hookKey(tab, taskId), publicUrl ? undefined : { tabId: tab.id, taskId, url });
}

/** Moves each config that had another port when the page loaded. An agent that is down is tried again. */
export function moveBuiltInConfigs(): void {
  const move = async (key: string): Promise<void> => {
    const hook = useHooks.get(key);
    const tab = tabById(hook?.tabId);
    if (!hook || !tab || new URL(hook.url).port === location.port) return;
    const { taskId } = hook;
    try {
      useHooks.set(key, { tabId: tab.id, taskId, url: await register(tab, taskId, { replaces: hook.url }) });
    } catch (error) {
      const isOver = error instanceof ErrandError && /^(TASK_NOT_FOUND|UNSUPPORTED_OPERATION)$/.test(error.code);
      if (isOver) return useHooks.set(key, undefined);
      const { message: problem } = error as Error;
      if (useHooks.get(key) === hook && hook.problem !== problem) useHooks.set(key, { ...hook, problem });
      setTimeout(() => move(key), RETRY_MS);
    }
  };
  for (const key of Object.keys(useHooks.getState())) void move(key);
}
