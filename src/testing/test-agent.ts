import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { z } from "zod";
import type { AgentDefinition } from "../agent/definition.ts";
import { type PreparedAgent, prepareAgent } from "../agent/prepared-agent.ts";
import type { Scan } from "../agent/scan.ts";
import { readTask } from "../engine/read/read-task.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import { isNewer, taskNotFound } from "../engine/records/task.ts";
import { registrySchema } from "../features/delegation/settings.ts";
import { OutboundGuard } from "../net/outbound/guard.ts";
import { allowRules, OutboundPolicy } from "../net/outbound/policy.ts";
import { ANONYMOUS } from "../protocol/caller.ts";
import { type Content, toParts } from "../protocol/content.ts";
import { parseDuration } from "../protocol/duration.ts";
import { invalidOptions } from "../protocol/errors.ts";
import { flag } from "../protocol/fields.ts";
import { quote } from "../protocol/json.ts";
import { DEFAULT_LIMITS } from "../protocol/limits.ts";
import * as option from "../protocol/options.ts";
import { type Result, resultOfReply, resultOfTask } from "../protocol/result.ts";
import { parseRequest, sendMessageRequest } from "../protocol/schemas.ts";
import type { Message, StreamResponse } from "../protocol/types.ts";
import type { Call } from "../service/call.ts";
import { Runtime } from "../service/runtime.ts";
import type { Logger } from "../telemetry/log.ts";
import { newStore } from "./memory-store.ts";
import type { TaskRef, TestAgent, TestOptions, TestSendOptions } from "./types.ts";
import { VirtualScheduler } from "./virtual-scheduler.ts";

const optionsSchema = option.object({
  crashAfterEachOperation: flag.default(false),
  now: z.date("must be a Date").optional(),
  limits: option.limits.default(DEFAULT_LIMITS),
  agents: z.array(z.unknown(), "must be an array of agents").default([]),
  registry: registrySchema.optional(),
  allowOutbound: allowRules.optional(),
  scan: (option.callback as z.ZodType<Scan>).optional(),
});

/**
 * Runs an agent in memory for a test, with no port and a virtual clock.
 *
 * @example
 * ```ts
 * const agent = testAgent(refunds);
 * expect((await agent.send("Broken vase")).state).toBe("input-required");
 * ```
 */
export function testAgent(definition: AgentDefinition, options: TestOptions = {}): TestAgent {
  const {
    crashAfterEachOperation,
    limits,
    now: start,
    allowOutbound,
    scan,
    registry,
    agents: others,
  } = option.parse(optionsSchema, options, "The call of testAgent");
  let agent = prepareAgent(definition);
  const agents = [agent, ...others.map(prepareAgent)];
  const ids = agents.map(({ id }) => id);
  let now = start?.getTime() ?? Date.now();
  const logs: TestAgent["logs"][number][] = [];
  const keep: Logger["warn"] = (fields, message) => logs.push({ message, ...fields });
  const log: Logger = { debug() {}, info() {}, warn: keep, error: keep };
  const store = newStore(log);
  const scheduler = new VirtualScheduler(() => now);
  const guard = new OutboundGuard(new OutboundPolicy(allowOutbound));
  const runtime = new Runtime({
    agents,
    registry,
    store,
    scheduler,
    limits,
    log,
    guard,
    scan,
    now: () => now,
    linger: 0,
    signalDelay: 0,
  });
  if (crashAfterEachOperation) scheduler.crashing = runtime.tasks;
  const started = runtime.start();

  /** Finds the task, or a local descendant of it, that has something to do now. */
  const findBusy = async (id: string): Promise<TaskRecord | undefined> => {
    const task = await runtime.tasks.waitUntil(id, () => true);
    const children = task.children.all().map(([, child]) => child);
    if (task.readyAt !== undefined || (task.wakeAt ?? Infinity) <= now || children.some(({ syncing }) => syncing))
      return task;
    for (const { local, taskId: childId } of children) {
      const busy = local && childId !== undefined && (await findBusy(childId));
      if (busy) return busy;
    }
    return isNewer(await runtime.tasks.read(id), task) ? task : undefined;
  };

  const atRest = async (id: string): Promise<Result> => {
    for (let busy = await findBusy(id); busy; busy = await findBusy(id)) {
      const seen = busy;
      await runtime.tasks.waitUntil(busy.id, (task) => isNewer(task, seen));
    }
    return resultOfTask(structuredClone(await readTask(store, await runtime.tasks.waitUntil(id, () => true))));
  };

  /** Resolves when every task is paused, has ended, or waits only for steps that `mayRun`. */
  const settle = async (mayRun: (step: string) => boolean): Promise<void> => {
    for (; ; await nextTurn()) {
      const { runs } = runtime.runner;
      const stalled = runs.every(({ task, awaited }) => awaited?.every((key) => mayRun(task.id + key)));
      const [next] = await store.timers(ids, 1);
      if (runtime.delegator.busy || (next && next.wakeAt <= now)) continue;
      if (stalled && (await store.ready(ids, runs.length + 1)).length === runs.length) return;
    }
  };

  const asOwner = async ({ id }: TaskRef, other: TestSendOptions = {}): Promise<Call> => {
    const task = await store.task(id);
    if (!task) throw taskNotFound(id);
    const { caller: subject = task.caller.subject } = other;
    const { scopes = subject === task.caller.subject ? task.caller.scopes : [] } = other;
    return {
      agent,
      caller: { ...task.caller, subject, scopes },
      extensions: (agent.definition.extensions ?? []).map(({ uri }) => uri),
    };
  };

  const deliver = async (
    call: Call,
    content: Content,
    given: TestSendOptions & { taskId?: string },
  ): Promise<Result> => {
    const { skill, metadata, caller: _, scopes: __, ...fields } = given;
    const message = {
      ...fields,
      messageId: fields.messageId ?? randomUUID(),
      role: "ROLE_USER",
      parts: toParts(content, "The message", limits.jsonDepth),
      metadata: skill === undefined ? metadata : { ...metadata, skillId: skill },
    };
    const request = parseRequest(sendMessageRequest, { message, configuration: { returnImmediately: true } }, limits);
    // Copy the request and the response as a network would, because the runtime keeps references to them.
    const { task, message: reply } = structuredClone(await runtime.operations.send(call, structuredClone(request)));
    return task ? resultOfTask(task) : resultOfReply(reply as Message);
  };

  const begin = (content: Content, given: TestSendOptions = {}): Promise<Result> => {
    const caller = { ...ANONYMOUS, subject: given.caller ?? ANONYMOUS.subject, scopes: given.scopes ?? [] };
    return deliver({ agent, caller, extensions: given.extensions ?? [] }, content, given);
  };

  return {
    start: begin,
    async send(content, given) {
      const result = await begin(content, given);
      return result.task ? atRest(result.id) : result;
    },
    async answer(task, content, given) {
      await deliver(await asOwner(task, given), content, { ...given, taskId: task.id });
      return atRest(task.id);
    },
    async provideCredential({ id }, credential) {
      await runtime.credentials.provide(id, credential, {});
      return atRest(id);
    },
    async cancel(task, reason) {
      await runtime.operations.cancel(await asOwner(task), { id: task.id, metadata: { reason } });
      return atRest(task.id);
    },
    async redefine(changed) {
      const next = prepareAgent(changed);
      if (!ids.includes(next.id)) {
        throw invalidOptions(
          `There is no agent ${quote(next.id)} to redefine. Give it the id of one of ${ids.join(", ")}.`,
        );
      }
      await started;
      (runtime.env.agents as Map<string, PreparedAgent>).set(next.id, next);
      if (next.id === agent.id) agent = next;
      await runtime.releaseHeld([next.id]);
    },
    get: ({ id }) => atRest(id),
    async events({ id }) {
      const { seq } = await runtime.tasks.waitUntil(id, () => true);
      const events: StreamResponse[] = [];
      while (events.length < seq)
        events.push(...(await store.events(id, events.length, seq)).events.map(({ update }) => update));
      return structuredClone(events);
    },
    async advance(duration) {
      const until = now + parseDuration(duration, "The time to advance by");
      // Wait for steps that a timer starts, but not for steps that the test has left running.
      await settle(() => true);
      const leftRunning = new Set(
        runtime.runner.runs.flatMap(({ task, awaited = [] }) => awaited.map((key) => task.id + key)),
      );
      for (;;) {
        const [next] = await store.timers(ids, 1);
        if (!next || next.wakeAt > until) break;
        now = Math.max(now, next.wakeAt);
        await scheduler.tick(next.id);
        await settle((step) => leftRunning.has(step));
      }
      now = until;
    },
    get now() {
      return new Date(now);
    },
    get crashes() {
      return scheduler.crashes;
    },
    logs,
    async close() {
      await started;
      await runtime.drain(0);
      await guard.close();
      await store.close();
    },
  };
}
