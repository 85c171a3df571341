/** Everything around the server: the clock, the store, and the requests of the caller and the operator. */
import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import { Actions } from "../../../src/operator/actions.ts";
import { ON_POSTGRES } from "../../support/stores.ts";
import { nodesOf } from "./cases.ts";
import { Provider } from "./limits.ts";
import { Oracle } from "./oracle.ts";
import { Server } from "./server.ts";

export const ROOT = "front";
const CALLER = { tenant: "default", subject: "ana", scopes: [] };
const REFUSALS = ["UNSUPPORTED_OPERATION", "INVALID_PARAMS", "TASK_NOT_FOUND"];
const STUCK_AFTER_MS = 20_000;

export class World {
  now = Date.UTC(2030, 0, 1);
  /** Counts writes and effects, so that a move comes at a like point on a fast store and on a slow one. */
  events = 0;
  /** The caller's task and its successors, as far as anyone has been told of them. */
  line = [];
  /** The questions that the caller has read and not yet answered. */
  onScreen = [];
  /** By credential: the words that it was given for. */
  credentials = new Map();
  /** By each link that has been sent: the words of its notice. */
  links = new Map();
  /** The ids of the answers that were given on a link, and the links that have taken one. */
  linkAnswers = new Set();
  usedLinks = new Set();
  /** The corrections that have been sent, by id. */
  corrections = new Map();
  provider = new Provider(this);
  codeChanged = false;
  #messages = 0;

  /** `count` adds one to a tally. */
  constructor({ program, keepsOld }, store, log, count) {
    const nodes = nodesOf(program);
    Object.assign(this, { store, log, count, nodes, keepsOld });
    this.isSteady = !nodes.some(({ kind, change }) => kind === "outside" || change);
    this.programs = new Map([[ROOT, program]]);
    this.oracle = new Oracle(count, () => this.events++);
  }

  async boot(version = this.server?.version ?? 0) {
    this.server = new Server(this, version);
    await this.server.start();
  }

  get operator() {
    return new Actions(this.server.runtime, "olga");
  }

  get #call() {
    return { agent: this.server.agents[0], caller: CALLER, extensions: [] };
  }

  newId() {
    return `m${++this.#messages}`;
  }

  async send(fields) {
    const message = { messageId: this.newId(), role: "ROLE_USER", contextId: "talk", ...fields };
    const request = { message, configuration: { returnImmediately: true } };
    return (await this.server.runtime.operations.send(this.#call, request)).task;
  }

  /** A task as its own caller reads it. That of a child is its parent. */
  async read(id) {
    const { agent, caller } = await this.store.task(id);
    const call = { agent: this.server.agents.find((one) => one.id === agent), caller, extensions: [] };
    return this.server.runtime.operations.get(call, { id });
  }

  /** Begins a request and does not wait. It may be refused, as it may be out of date, or be cut off with its server. */
  request(promise) {
    const { server } = this;
    const failed = (error) => {
      const isExpected = server.stopping || REFUSALS.includes(error.code);
      if (!isExpected) this.oracle.wrong("a request failed", error.stack);
    };
    server.track(promise.catch(failed));
  }

  /** Waits for so many writes and effects, or until the server has nothing to do. */
  async pass(events = Infinity) {
    const until = this.events + events;
    const stuckAt = performance.now() + STUCK_AFTER_MS;
    while (this.events < until && !(await this.#isAtRest())) {
      if (performance.now() > stuckAt) throw new Error("The server never came to rest");
      await this.#outwaitCancel();
      await (ON_POSTGRES ? delay(1) : nextTurn());
    }
  }

  async #isAtRest() {
    const { server, events } = this;
    if (server.busy || (await this.store.ready(server.ids, 1)).length > 0) return false;
    return (await this.nextTimer()) > this.now && !server.busy && events === this.events;
  }

  /**
   * A failed task looks for minutes for a child whose message may be on its way. A successor's sync attempt waits for that,
   * so the server is busy until the clock moves.
   */
  async #outwaitCancel() {
    const { pending, runtime, ids } = this.server;
    if (pending.size > 0 || runtime.runner.runs.length > 0) return;
    for (const { id, wakeAt } of await this.store.timers(ids, 1000)) {
      const { children } = await this.store.task(id);
      if (children.all().some(([, { closing, failures, syncing }]) => closing && failures > 0 && !syncing))
        return this.advanceTo(Math.max(this.now, wakeAt));
    }
  }

  async nextTimer() {
    const [next] = await this.store.timers(this.server.ids, 1);
    return next?.wakeAt ?? Infinity;
  }

  advanceTo(time) {
    this.now = time;
    return this.server.tick();
  }
}
