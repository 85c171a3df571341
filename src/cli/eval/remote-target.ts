/** Runs cases against any A2A agent, in real time. */
import { setTimeout as delay } from "node:timers/promises";
import type { Client } from "../../client/client.ts";
import { connect } from "../../client/node.ts";
import { MAX_TIMER_MS } from "../../protocol/duration.ts";
import { type Result, resultOfTask } from "../../protocol/result.ts";
import type { ConnectionFlags } from "../client-flags.ts";
import { connectOptions } from "../connect-options.ts";
import { expectationsIn, type Mistake } from "./case-file.ts";
import type { Suite } from "./case-schema.ts";
import type { Session, Target } from "./target.ts";

const CANCEL_TIMEOUT_MS = 5000;
const ENDED: Result["state"][] = ["replied", "completed", "failed", "canceled", "rejected"];

export async function remoteTarget(agent: string, flags: ConnectionFlags): Promise<Target> {
  const client = await connect(agent, await connectOptions(agent, flags));
  return {
    name: client.card.name,
    isLocal: false,
    open: (signal) => openSession(client, signal),
    close: () => client.close(),
  };
}

/** What the chosen cases ask for, and only a local agent can do. */
export function needsLocalAgent(suite: Suite, isChosen: (at: number) => boolean): Mistake[] {
  const message = "needs a local agent, as A2A has no way to do or see that. Name the agent's file, or leave this out";
  const among = (path: PropertyKey[], value: object, keys: string[]): Mistake[] =>
    keys.filter((key) => key in value).map((key) => ({ path: [...path, key], message }));
  return [
    ...suite.cases.flatMap((one, at) => [
      ...among(["cases", at], one, ["caller", "scopes"]),
      ...one.script.flatMap((step, index) =>
        among(["cases", at, "script", index], step, ["correct", "event", "credential", "caller", "scopes"]),
      ),
    ]),
    ...expectationsIn(suite).flatMap(([path, expect]) => among([...path], expect, ["steps", "tools", "children"])),
  ].filter(({ path }) => isChosen(path[1] as number));
}

function openSession(client: Client, signal: AbortSignal): Session {
  const open = new Set<string>();
  const seen = (result: Result): Result => {
    if (ENDED.includes(result.state)) open.delete(result.id);
    else open.add(result.id);
    return result;
  };
  return {
    async send(parts, { taskId, contextId, skill, metadata }) {
      // It is streamed to learn the task's id at once, so that a task that times out can be canceled.
      const following = client.stream(parts, { taskId, contextId, skill, metadata, signal });
      for await (const event of following) if (event.task) open.add(event.task.id);
      return seen(await following.result());
    },
    settle: async (task) => task,
    async wait(task, ms) {
      await delay(Math.min(ms, MAX_TIMER_MS), undefined, { signal });
      return task.task ? seen(await client.follow(task.id, { signal }).result()) : task;
    },
    cancel: async ({ id }, reason) =>
      seen(resultOfTask(await client.cancelTask({ id, metadata: { reason } }, { signal }))),
    async close() {
      // A task that is left open would go on spending, or wait in someone's inbox.
      const options = { signal: AbortSignal.timeout(CANCEL_TIMEOUT_MS) };
      await Promise.allSettled([...open].map((id) => client.cancelTask({ id }, options)));
    },
  };
}
