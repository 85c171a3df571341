import { randomUUID } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import type { AgentDefinition } from "../agent/definition.ts";
import { type PreparedAgent, prepareAgent } from "../agent/prepared-agent.ts";
import type { Scan } from "../agent/scan.ts";
import type { PreparedSchedule } from "../agent/schedules.ts";
import { prepareAgents, withOlder } from "../agent/versions.ts";
import { taskNotFound } from "../engine/records/task.ts";
import { registrySchema } from "../features/delegation/settings.ts";
import { tickOf } from "../features/schedules/schedules.ts";
import { OutboundGuard } from "../net/outbound/guard.ts";
import { allowRules, OutboundPolicy } from "../net/outbound/policy.ts";
import { ANONYMOUS } from "../protocol/caller.ts";
import { type Content, toParts } from "../protocol/content.ts";
import { parseDuration } from "../protocol/duration.ts";
import { A2AError, invalidOptions } from "../protocol/errors.ts";
import { flag } from "../protocol/fields.ts";
import { quote } from "../protocol/json.ts";
import { DEFAULT_LIMITS } from "../protocol/limits.ts";
import * as option from "../protocol/options.ts";
import { type Result, resultOfReply, resultOfTask } from "../protocol/result.ts";
import { parseRequest, sendMessageRequest } from "../protocol/schemas.ts";
import type { Message, StreamResponse } from "../protocol/types.ts";
import type { Call } from "../service/call.ts";
import { latestOf } from "../service/resume/successors.ts";
import { Runtime } from "../service/runtime.ts";
import type { Logger } from "../telemetry/log.ts";
import { newStore } from "./memory-store.ts";
import type { TaskRef, TestAgent, TestOptions, TestSendOptions } from "./types.ts";
import { VirtualScheduler } from "./virtual-scheduler.ts";
import { virtualTime } from "./virtual-time.ts";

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
  return openTestAgent(definition, options).agent;
}

/** Also gives the runtime, from which `errand eval` reads what a chain has done. */
export function openTestAgent(
  definition: AgentDefinition,
  options: TestOptions,
  beforeMessages?: Runtime["env"]["beforeMessages"],
): { agent: TestAgent; runtime: Runtime } {
  const {
    crashAfterEachOperation,
    limits,
    now: start,
    allowOutbound,
    scan,
    registry,
    agents: others,
  } = option.parse(optionsSchema, options, "The call of testAgent");
  const agents = prepareAgents([definition, ...others]);
  let agent = agents[0] as PreparedAgent;
  const ids = agents.map(({ id }) => id);
  const clock = { now: start?.getTime() ?? Date.now() };
  const logs: TestAgent["logs"][number][] = [];
  const keep: Logger["warn"] = (fields, message) => logs.push({ message, ...fields });
  const log: Logger = { debug() {}, info() {}, warn: keep, error: keep };
  const store = newStore(log);
  const scheduler = new VirtualScheduler(() => clock.now);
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
    beforeMessages,
    now: () => clock.now,
    linger: 0,
    signalDelay: 0,
  });
  if (crashAfterEachOperation) scheduler.crashing = runtime.tasks;
  // A start checks the paused tasks in the background, which would replay the test's first one if that came earlier.
  const started = runtime.start().then(() => runtime.env.alarms.idle());

  const { atRest, advance } = virtualTime(runtime, scheduler, clock);

  const atLatest = async (id: string): Promise<Result> =>
    atRest((await latestOf(runtime.tasks, await runtime.tasks.read(id))).id);

  const scheduleNamed = (name: string): PreparedSchedule => {
    const schedule = agent.schedules.find((one) => one.name === name);
    if (schedule) return schedule;
    const names = agent.schedules.map((one) => quote(one.name)).join(", ") || "none";
    throw invalidOptions(`The agent has no schedule ${quote(name)}. It has ${names}.`);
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
    const sent = structuredClone(request);
    await started;
    const { task, message: reply } = structuredClone(await runtime.operations.send(call, sent));
    return task ? resultOfTask(task) : resultOfReply(reply as Message);
  };

  const begin = (content: Content, given: TestSendOptions = {}): Promise<Result> => {
    const caller = { ...ANONYMOUS, subject: given.caller ?? ANONYMOUS.subject, scopes: given.scopes ?? [] };
    return deliver({ agent, caller, extensions: given.extensions ?? [] }, content, given);
  };

  const api: TestAgent = {
    start: begin,
    async send(content, given) {
      const result = await begin(content, given);
      return result.task ? atRest(result.id) : result;
    },
    async answer(task, content, given) {
      await deliver(await asOwner(task, given), content, { ...given, taskId: task.id });
      return atRest(task.id);
    },
    async correct(task, content, given) {
      const metadata = { ...given?.metadata, correction: true };
      await deliver(await asOwner(task), content, { messageId: given?.messageId, metadata, taskId: task.id });
    },
    async download(part) {
      const file = await runtime.env.files.openLocal(part);
      if (file) return buffer(file.stream);
      throw invalidOptions("download takes a part that has raw bytes, or one that task.file has made.");
    },
    async sendEvent({ id }, name, data, given) {
      await runtime.events.send(id, name, data, given?.idempotencyKey);
      return atLatest(id);
    },
    async postEvent(url, { body, headers } = {}) {
      const address = await runtime.events.addressIn(new URL(url).pathname);
      const request = new Request(url, { method: "POST", body, headers });
      const posted = { body: Buffer.from(await request.arrayBuffer()), headers: request.headers };
      await runtime.events.post(address, posted);
      return atLatest(address.firstTaskId);
    },
    async answerLink(url, content) {
      const link = await runtime.linkAnswers.linkIn(new URL(url).pathname);
      if (await runtime.linkAnswers.answer(link, toParts(content, "The answer", limits.jsonDepth)))
        return atRest(link.taskId);
      const { state } = await runtime.linkAnswers.read(link);
      throw new A2AError("UNSUPPORTED_OPERATION", `The link takes no answer, as its question is ${state}.`);
    },
    async fire(name) {
      await started;
      const { task, message } = await runtime.sendTick(tickOf(agent, scheduleNamed(name), clock.now));
      return task ? atRest(task.id) : resultOfReply(message as Message);
    },
    async ticks(name) {
      const { caller } = tickOf(agent, scheduleNamed(name), clock.now);
      const { tasks } = await store.list({ agent: agent.id, caller, limit: Number.MAX_SAFE_INTEGER });
      return Promise.all(
        tasks
          .map(({ id }) => id)
          .sort()
          .map(atRest),
      );
    },
    async provideCredential({ id }, credential) {
      await runtime.credentials.provide(id, credential, {});
      return atRest(id);
    },
    async cancel(task, reason) {
      await runtime.operations.cancel(await asOwner(task), { id: task.id, metadata: { reason } });
      return atRest(task.id);
    },
    async redefine(changed, { keepOld = false } = {}) {
      const given = prepareAgent(changed);
      const before = runtime.env.agents.get(given.id);
      if (!before) {
        throw invalidOptions(
          `There is no agent ${quote(given.id)} to redefine. Give it the id of one of ${ids.join(", ")}.`,
        );
      }
      const next = withOlder(given, keepOld ? [before, ...before.older] : before.older);
      await started;
      (runtime.env.agents as Map<string, PreparedAgent>).set(next.id, next);
      if (next.id === agent.id) agent = next;
      await runtime.useNewCode([next.id]);
      await runtime.env.alarms.idle();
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
      const until = clock.now + parseDuration(duration, "The time to advance by");
      await started;
      await advance(until);
    },
    get now() {
      return new Date(clock.now);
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
  return { agent: api, runtime };
}
