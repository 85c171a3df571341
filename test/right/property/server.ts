/** One life of a server, on a store that outlives it. */
import { DEFAULT_LIMITS } from "../../../src/protocol/limits.ts";
import { Runtime } from "../../../src/service/runtime.ts";
import { VirtualScheduler } from "../../../src/testing/virtual-scheduler.ts";
import { agentsFor, turns } from "./agents.ts";

export class Server {
  alive = true;
  killed = false;
  stopping = false;
  cache = new Set();
  /** The writes and requests that are under way. */
  pending = new Set();
  #world;
  #scheduler;
  #connect;
  #connected = new Promise((resolve) => {
    this.#connect = resolve;
  });

  constructor(world, version) {
    const now = () => world.now;
    this.#world = world;
    this.version = version;
    this.agents = agentsFor(world, this);
    this.ids = this.agents.map(({ id }) => id);
    this.#scheduler = new VirtualScheduler(now);
    this.runtime = new Runtime({
      agents: this.agents,
      store: world.store,
      scheduler: this.#scheduler,
      limits: DEFAULT_LIMITS,
      log: world.log,
      now,
      linger: 0,
      signalDelay: 0,
    });
    this.#writeUntilKilled(this.runtime.tasks);
  }

  async start() {
    const ready = await this.#world.store.ready(this.ids, 1000);
    await this.runtime.start();
    for (const { id } of ready) this.#scheduler.enqueue({ id });
    this.runtime.flowControl.queue.startSweeping();
    await this.tick();
  }

  /** A promise that was made outside every task, and that the first to want it sets going. */
  connection(length) {
    turns(length).then(this.#connect);
    return this.#connected;
  }

  get busy() {
    const { runner, delegator, env } = this.runtime;
    return this.pending.size > 0 || runner.runs.length > 0 || delegator.busy || env.alarms.busy;
  }

  track(promise) {
    const forget = () => this.pending.delete(promise);
    this.pending.add(promise);
    promise.then(forget, forget);
    return promise;
  }

  async tick() {
    this.runtime.env.alarms.fireDue();
    for (const { id, wakeAt } of await this.#world.store.timers(this.ids, 1000))
      if (wakeAt <= this.#world.now) this.track(this.#scheduler.tick(id));
  }

  /** From this moment nothing that it does is stored, or reaches the world. */
  kill() {
    this.alive = false;
    this.killed = true;
    this.runtime.env.alarms.stop();
    for (const run of this.runtime.runner.runs) run.abandon();
    return this.shutDown(0);
  }

  async shutDown(grace) {
    this.stopping = true;
    await this.runtime.drain(grace);
    this.alive = false;
    while (this.pending.size > 0) await Promise.allSettled(this.pending);
  }

  /** Copying the store at each kill would cost more than all the rest of a case. */
  #writeUntilKilled(tasks) {
    const written = (promise) => this.track(promise.finally(() => this.#world.events++));
    const create = tasks.create.bind(tasks);
    tasks.create = (...given) => (this.alive ? written(create(...given)) : Promise.reject(new Error("Killed")));
    const writeRows = tasks.writeRows.bind(tasks);
    tasks.writeRows = (...given) => (this.alive ? written(writeRows(...given)) : Promise.resolve());
    const append = tasks.append.bind(tasks);
    tasks.append = (id, transition, onWritten, onError) =>
      void written(
        new Promise((resolve, reject) =>
          append(
            id,
            (tx) => this.alive && transition(tx),
            () => resolve(onWritten()),
            reject,
          ),
        ),
      ).catch(onError);
    // A change that does nothing would still store its idempotency record.
    const skip = (name, idempotency) => {
      if (name === "change" && idempotency) throw new Error("Killed");
    };
    for (const name of ["change", "apply", "write"]) {
      const update = tasks[name].bind(tasks);
      tasks[name] = (id, transition, more) =>
        written(update(id, (tx) => (this.alive ? transition(tx) : skip(name, more)), more));
    }
  }
}
