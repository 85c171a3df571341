/** Runs cases against agents in this process. Each run has a store of its own, and a virtual clock. */
import type { AgentDefinition } from "../../agent/definition.ts";
import { prepareAgents } from "../../agent/versions.ts";
import { guardProcess } from "../../engine/error-scope.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { streamOf } from "../../features/files/files.ts";
import { Uploads } from "../../features/files/uploads.ts";
import { ANONYMOUS, type Caller } from "../../protocol/caller.ts";
import { quote } from "../../protocol/json.ts";
import type { Result } from "../../protocol/result.ts";
import { isTerminal } from "../../protocol/states.ts";
import type { Part } from "../../protocol/types.ts";
import { openTestAgent } from "../../testing/test-agent.ts";
import type { TestOptions } from "../../testing/types.ts";
import { loadAgents } from "../load-agents.ts";
import type { CaseFile } from "./case-file.ts";
import { allTasks, readActivity } from "./chain-activity.ts";
import { PendingCorrections } from "./pending-corrections.ts";
import type { Session, Target } from "./target.ts";

export async function localTarget(files: string[], { suite, near, refuse }: CaseFile): Promise<Target> {
  // A schedule's ticks are no part of a case, and would run whenever the clock jumps.
  const loaded = (await loadAgents(files)).map((one) => (one.schedules ? { ...one, schedules: undefined } : one));
  const ids = loaded.map((one) => prepareAgents([one])[0]?.id);
  const at = suite.entry === undefined ? 0 : ids.indexOf(suite.entry);
  if (at < 0)
    refuse([{ path: ["entry"], message: `is ${quote(suite.entry ?? "")}, but must be one of ${ids.join(", ")}` }]);
  prepareAgents(loaded);
  // As in a server, an uncaught error belongs to its task, and the other cases go on.
  const unguard = guardProcess();
  const entry = loaded[at] as AgentDefinition;
  const { now, allowOutbound, registry: given } = suite;
  const registry = typeof given === "string" && !given.includes("://") ? near(given) : given;
  const options = { agents: loaded.toSpliced(at, 1), now, allowOutbound, registry };
  return {
    name: entry.name,
    isLocal: true,
    open: (signal) => openSession(entry, options, signal),
    close: async () => unguard(),
  };
}

function openSession(entry: AgentDefinition, options: TestOptions, signal: AbortSignal): Session {
  const pending = new PendingCorrections();
  const { agent, runtime } = openTestAgent(entry, options, async (task, call) => {
    for (const { correct } of task.chain?.parent ? [] : pending.take(call))
      await agent.correct(task, await uploaded(correct, task.caller));
  });
  const { store, alarms, agents } = runtime.env;
  const ids = [...agents.keys()];

  const uploads = new Uploads(runtime.env);

  /** A file with a hash was a stored one in the task that the case was saved from, so the agent gets a stored one. */
  const uploaded = (parts: Part[], caller: Caller): Promise<Part[]> =>
    Promise.all(
      parts.map(async (part) => {
        const { raw, filename, mediaType, metadata } = part;
        if (raw === undefined || metadata?.sha256 === undefined) return part;
        const bytes = streamOf([Buffer.from(raw, "base64")]);
        const stored = await uploads.take(caller, bytes, { filename, mediaType }, runtime.env.siteUrl());
        return { ...stored, metadata: { ...metadata, ...stored.metadata } };
      }),
    );
  const ownerOf = async (id: string | undefined): Promise<Caller> =>
    id === undefined ? ANONYMOUS : (await runtime.tasks.read(id)).caller;

  /** Jumps from timer to timer while the task only waits for time to pass, or until `isDone`. */
  const skipTime = async (task: Result, isDone?: () => Promise<unknown>): Promise<Result> => {
    if (!task.task) return task;
    for (;;) {
      signal.throwIfAborted();
      const result = await agent.get(task);
      const isWorking = result.state === "working" || result.state === "submitted";
      if (!isWorking || (await store.held(ids)).length > 0 || (await isDone?.())) return result;
      const next = Math.min((await store.timers(ids, 1))[0]?.wakeAt ?? Infinity, alarms.next);
      if (next === Infinity) return result;
      await agent.advance(Math.max(1, next - agent.now.getTime()));
    }
  };

  const waitingFor = async (name: string): Promise<TaskRecord | undefined> =>
    (await allTasks(runtime)).find(
      ({ waits, finishedAt }) =>
        finishedAt === undefined &&
        waits.all().some(([, wait]) => wait.kind === "event" && wait.name === name && wait.settledAt === undefined),
    );

  return {
    async send(content, { taskId, ...given }) {
      const owner = await ownerOf(taskId);
      const parts = await uploaded(content, { ...owner, subject: given.caller ?? owner.subject });
      return taskId === undefined ? agent.send(parts, given) : agent.answer({ id: taskId }, parts, given);
    },
    settle: skipTime,
    async wait(task, ms) {
      await agent.advance(ms);
      return task.task ? agent.get(task) : task;
    },
    cancel: (task, reason) => agent.cancel(task, reason),
    close: () => agent.close(),
    local: {
      async sendEvent(task, name, data, following) {
        await skipTime(task, () => waitingFor(name));
        const receiver = await waitingFor(name);
        if (!receiver) return undefined;
        pending.announce(following);
        await agent.sendEvent(receiver, name, data);
        return agent.get(task);
      },
      announce: (following) => pending.announce(following),
      async correct(task, correction) {
        if (correction.read !== undefined) await skipTime(task, async () => pending.isSent(correction));
        if (!pending.isSent(correction)) {
          if (correction.read !== undefined || !task.task || isTerminal(task.task.status.state)) return undefined;
          pending.markSent(correction);
          await agent.correct(task, await uploaded(correction.correct, await ownerOf(task.id)));
        }
        return agent.get(task);
      },
      async provideCredential(task, credential) {
        const asker = (await allTasks(runtime)).find(({ waits }) =>
          waits.tagged("open question").some(([, { kind }]) => kind === "auth"),
        );
        await agent.provideCredential(asker ?? task, credential);
        return agent.get(task);
      },
      activity: () => readActivity(runtime, agent),
      errors: () => [...new Set(agent.logs.flatMap(({ error }) => (error ? withPlace(error) : [])))],
    },
  };
}

/** Adds the first frame that is in the user's own code. */
function withPlace({ name, message, stack = "" }: { name: string; message: string; stack?: string }): string {
  const foreign = ["node_modules", "node:", "<anonymous>)", new URL("../..", import.meta.url).pathname];
  const frame = stack.match(/(?<=^ +)at .*:\d+:\d+\)?$/gm)?.find((one) => !foreign.some((part) => one.includes(part)));
  return `${name}: ${message}${frame ? ` (${frame})` : ""}`;
}
