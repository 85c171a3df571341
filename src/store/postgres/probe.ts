import { Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import pg from "pg";
import { within } from "../../net/timeout.ts";
import type { DatabaseClock } from "./clock.ts";

const INTERVAL_MS = 1000;
const SILENCE_MS = 5000;
/** It writes nothing, but a read-only database refuses it. */
const QUERY = `WITH nothing AS (UPDATE commits SET number = number WHERE false)
  SELECT extract(epoch FROM clock_timestamp())::float8 * 1000 AS time`;

/**
 * Checks each second that the database can be written, and reads its clock. If its own connection goes silent, as after a failover or when a
 * firewall forgets it, the others have probably gone silent too. So it drops them all, and they are opened anew.
 */
export class Probe {
  /** The last check failed. */
  failing = false;
  readonly #sockets = new Set<Socket>();
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;
  readonly #clock: DatabaseClock;
  #client: pg.Client | undefined;

  constructor(clock: DatabaseClock) {
    this.#clock = clock;
  }

  /** For the `stream` option of every connection. */
  readonly newSocket = (): Socket => {
    const socket: Socket = new Socket().once("close", () => this.#sockets.delete(socket));
    this.#sockets.add(socket);
    return socket;
  };

  /** Resolves after the first check. */
  async start(config: pg.PoolConfig, onFailure: (cause: unknown) => void): Promise<void> {
    if (this.#stopped) return;
    try {
      await this.#check(config);
      this.failing = false;
    } catch (cause) {
      onFailure(cause);
      this.failing = true;
      this.#disconnect();
    }
    this.#timer = setTimeout(() => void this.start(config, onFailure), INTERVAL_MS).unref();
  }

  dropConnections(why: string): void {
    for (const socket of this.#sockets) socket.destroy(new Error(why));
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
    this.#disconnect();
  }

  async #check(config: pg.PoolConfig): Promise<void> {
    const Client = (config.Client ?? pg.Client) as typeof pg.Client;
    const client = this.#client ?? new Client(config).on("error", () => {});
    if (client !== this.#client) {
      this.#client = client;
      await client.connect();
    }
    let answered = false;
    const sentAt = performance.now();
    const answer = client.query(QUERY).then(({ rows }) => {
      answered = true;
      this.#clock.observe(rows[0].time, sentAt);
    });
    await within(SILENCE_MS, answer);
    // If this process was blocked, the answer may be waiting in the socket.
    if (!answered) await nextTurn();
    if (!answered) this.dropConnections(`The database has not answered for ${SILENCE_MS / 1000} s.`);
    await answer;
  }

  #disconnect(): void {
    this.#client?.end().catch(() => {});
    this.#client = undefined;
  }
}
