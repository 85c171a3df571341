/** A client for an agent in the same server, so that such a child is followed by the same code as any other. */

import { delegationParams } from "../agent/prepared-agent.ts";
import { Channel } from "../client/channel.ts";
import type { Client } from "../client/client.ts";
import { createClient } from "../client/create-client.ts";
import type { ConnectOptions } from "../client/options.ts";
import { parseSettings } from "../client/settings.ts";
import { Tap } from "../client/tap.ts";
import type { Frame, Transport } from "../client/transports/transport.ts";
import { follow } from "../engine/read/follow.ts";
import type { Child } from "../engine/records/child.ts";
import type { Position, TaskRecord } from "../engine/records/task.ts";
import { requestersOf } from "../engine/transitions/requesters.ts";
import { LEASE_MS } from "../features/delegation/lease.ts";
import { QUIET } from "../features/delegation/outcomes.ts";
import type { Caller } from "../protocol/caller.ts";
import type { AgentCard } from "../protocol/card-types.ts";
import { DELEGATION_EXTENSION } from "../protocol/delegation.ts";
import { A2AError } from "../protocol/errors.ts";
import { quote } from "../protocol/json.ts";
import { IDEMPOTENCY_EXTENSION, type Method } from "../protocol/methods.ts";
import * as schemas from "../protocol/schemas.ts";
import { isTerminal } from "../protocol/states.ts";
import type { Call } from "./call.ts";
import type { ServiceEnvironment } from "./environment.ts";
import type { Intake } from "./intake/intake.ts";
import type { TaskOperations } from "./task-operations.ts";

interface Host {
  env: ServiceEnvironment;
  operations: TaskOperations;
  intake: Intake;
}

const INTERFACE = { url: "http://this.server", protocolBinding: "JSONRPC", protocolVersion: "1.0" };

export function localClient(host: Host, parent: TaskRecord, child: Child, options: ConnectOptions): Client {
  const agent = host.env.agents.get(child.target);
  if (!agent) throw new A2AError("UNAVAILABLE", `The agent ${quote(child.target)} is not served at the moment.`);
  const { name, idempotency } = agent.definition;
  const extensions = [
    { uri: DELEGATION_EXTENSION, params: delegationParams(agent) },
    ...(idempotency === false ? [] : [{ uri: IDEMPOTENCY_EXTENSION }]),
  ];
  const card = { name, capabilities: { streaming: true, extensions } } as AgentCard;
  const call = {
    agent,
    caller: callerFor(parent, child),
    extensions: [DELEGATION_EXTENSION, ...(child.extensions ?? [])],
    delegationId: child.id,
    requesters: requestersOf(parent),
    forOperator: child.resumes?.byOperator,
    requestOrigin: child.requestOrigin,
  };
  const transport: Transport = {
    exchange: (method, request, { signal }) => exchange(host, { ...call, signal: () => signal }, method, request),
  };
  const settings = parseSettings(options);
  return createClient(card, INTERFACE, new Channel(INTERFACE, transport, settings, new Tap(settings)), async () => {});
}

/** A local child's caller: the parent's agent, acting for the parent's user, with the user's and answer's scopes. */
function callerFor({ agent, caller }: TaskRecord, { answers: [answer] }: Child): Caller {
  const scopes = answer?.scope === undefined ? caller.scopes : [...caller.scopes, answer.scope];
  return { tenant: caller.tenant, subject: `agent:${agent}`, scopes, onBehalfOf: caller.onBehalfOf ?? caller.subject };
}

async function* exchange(host: Host, call: Call, method: Method, request: object): AsyncGenerator<Frame> {
  const { limits, tasks } = host.env;
  if (method === "SendStreamingMessage") {
    const { task, reply } = await host.intake.accept(
      call,
      method,
      schemas.parseRequest(schemas.sendMessageRequest, request, limits),
    );
    if (reply) yield { json: { message: reply.response } };
    else yield* events(host.env, call, task);
  } else if (method === "SubscribeToTask") {
    // The sync attempt has just read the task, so access was already checked.
    const { id } = schemas.parseRequest(schemas.subscribeToTaskRequest, request, limits);
    yield* events(host.env, call, await tasks.read(id));
  } else if (method === "GetTask") {
    yield { json: await host.operations.get(call, schemas.parseRequest(schemas.getTaskRequest, request, limits)) };
  } else if (method === "ListTasks") {
    yield { json: await host.operations.list(call, schemas.parseRequest(schemas.listTasksRequest, request, limits)) };
  } else {
    yield {
      json: await host.operations.cancel(call, schemas.parseRequest(schemas.cancelTaskRequest, request, limits)),
    };
  }
}

/** Ends with `QUIET` as soon as the child only waits, because a local child notifies its parent of changes. */
async function* events({ tasks }: ServiceEnvironment, { signal }: Call, from: Position): AsyncGenerator<Frame> {
  const stream = follow(tasks, from, { closes: isTerminal, signal });
  for (let page = await stream(); page.length > 0; page = await stream()) {
    for (const { update, seq } of page) yield { json: update, id: String(seq) };
    const { seq = 0, final } = page.at(-1) ?? {};
    if (
      !final &&
      (await tasks.waitUntil(from.id, (task) => task.seq > seq || onlyWaits(task, tasks.now()), signal)).seq <= seq
    )
      throw QUIET;
  }
}

function onlyWaits({ readyAt, children }: TaskRecord, now: number): boolean {
  return (
    readyAt === undefined &&
    children.due(now + LEASE_MS).every(([, { syncing, dueAt = Infinity }]) => !syncing && dueAt > now)
  );
}
