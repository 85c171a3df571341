import { DEFAULT_LIMITS } from "../../src/protocol/limits.ts";
import { Runtime } from "../../src/service/runtime.ts";
import { recordingLog } from "../support/server.ts";
import { newDisk } from "./disk.ts";
import { scriptedAgent } from "./scripted-agent.ts";

const REFUSALS = ["UNSUPPORTED_OPERATION", "INVALID_PARAMS", "TASK_NOT_CANCELABLE"];

/** Everything outside the server: the clock, the disk, and what callers and other services have seen. */
export class World {
  now = Date.UTC(2030, 0, 1);
  nonce = 0;
  streamsStall = false;
  recorded = new Set();
  violations = [];
  sends = [];
  answers = [];
  /** Per task: the results that its code was given, and the events that a subscriber got. */
  results = new Map();
  seen = new Map();
  disk = newDisk();

  effect(id, key) {
    if (this.recorded.has(key)) this.violations.push(`a recorded step of ${id} ran again`);
  }

  result(id, index, result) {
    const results = this.results.get(id) ?? [];
    this.results.set(id, results);
    if (index < results.length && JSON.stringify(results[index]) !== JSON.stringify(result)) {
      this.violations.push(`operation ${index} of ${id} had another result on replay`);
    }
    results[index] = result;
  }

  /** Starts a server on what the last one had committed when it died. */
  async boot() {
    if (this.server) await this.disk.crash(this.#unplug());
    const log = recordingLog();
    const store = this.disk.open(log);
    const agent = scriptedAgent(this, () => this.server === server);
    let worker;
    const scheduler = {
      start: (given) => {
        worker = given;
      },
      enqueue: ({ id }) =>
        void worker.run(id).catch((error) => this.server === server && this.violations.push(String(error))),
      remind() {},
      stop() {},
    };
    const runtime = new Runtime({
      agents: [agent],
      store,
      scheduler,
      limits: DEFAULT_LIMITS,
      log,
      now: () => this.now,
      linger: 0,
    });
    const server = { store, runtime, agent, tick: (id) => worker.tick(id), pending: [] };
    this.server = server;
    await runtime.start();
    for (const { id } of await store.ready([agent.id], 1000)) scheduler.enqueue({ id });
    for (const id of this.seen.keys()) this.watch(id);
  }

  stop() {
    return this.#unplug()();
  }

  /** From now on nobody hears from the server. Returns the function that ends it. */
  #unplug() {
    const { server } = this;
    this.server = undefined;
    return async () => {
      await server?.runtime.drain(0);
      await Promise.all(server?.pending ?? []);
      await server?.store.close();
    };
  }

  async turns(count) {
    for (let turn = 0; turn < count; turn++) await this.disk.turn();
  }

  /** Begins a request and does not wait. As on a cut connection, a response from a server that has died is lost. */
  request(subject, make, received = () => {}) {
    const { server } = this;
    const call = { agent: server.agent, caller: { tenant: "default", subject, scopes: [] }, extensions: [] };
    const done = make(server.runtime, call).then(
      (response) => this.server === server && received(response),
      (error) => this.server === server && !REFUSALS.includes(error.code) && this.violations.push(String(error)),
    );
    server.pending.push(done);
    return done;
  }

  watch(id) {
    const events = this.seen.get(id) ?? [];
    this.seen.set(id, events);
    const { server } = this;
    const { subject } = this.sends.find((send) => send.id === id);
    this.request(subject, async (runtime, call) => {
      const resumed = events.length > 0;
      const next = await runtime.operations.subscribe(call, { id }, String(events.length));
      for (let page = await next(); page.length > 0; page = await next()) {
        if (this.server === server) events.push(...page.filter(({ update }) => !(resumed && update.task)));
      }
    });
  }

  send(send) {
    const request = { message: send.message, configuration: { returnImmediately: true } };
    return this.request(
      send.subject,
      (runtime, call) => runtime.operations.send(call, request),
      ({ task }) => {
        send.id ??= task.id;
        if (send.id !== task.id) this.violations.push("a retry made a second task");
        if (!this.seen.has(task.id)) this.watch(task.id);
      },
    );
  }

  async advance(ms) {
    this.now += ms;
    const { store, agent, tick, pending } = this.server;
    for (const { id, wakeAt } of await store.timers([agent.id], 1000)) if (wakeAt <= this.now) pending.push(tick(id));
  }
}
