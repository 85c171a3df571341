import { Socket } from "node:net";
import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import pg from "pg";
import { within } from "../../net/timeout.ts";

const INTERVAL_MS = 1000;
const SILENCE_MS = 5000;
/** It writes nothing, but a read-only database refuses it. */
const QUERY = "UPDATE commits SET number = number WHERE false";

/**
 * Checks each second that the database can be written. If its own connection goes silent, as after a failover or when a
 * firewall forgets it, the others have probably gone silent too. So it drops them all, and they are opened anew.
 */
export class Probe {
  /** The last check failed. */
  failing = false;
  readonly #sockets = new Set<Socket>();
  readonly #stopped = new AbortController();
  #client: pg.Client | undefined;

  /** For the `stream` option of every connection. */
  readonly newSocket = (): Socket => {
    const socket: Socket = new Socket().once("close", () => this.#sockets.delete(socket));
    this.#sockets.add(socket);
    return socket;
  };

  async run(config: pg.ClientConfig, onFailure: (cause: unknown) => void): Promise<void> {
    const { signal } = this.#stopped;
    while (!signal.aborted) {
      try {
        await this.#check(config);
        this.failing = false;
      } catch (cause) {
        onFailure(cause);
        this.failing = true;
        this.#disconnect();
      }
      await delay(INTERVAL_MS, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  dropConnections(why: string): void {
    for (const socket of this.#sockets) socket.destroy(new Error(why));
  }

  stop(): void {
    this.#stopped.abort();
    this.#disconnect();
  }

  async #check(config: pg.ClientConfig): Promise<void> {
    const client = this.#client ?? new pg.Client(config).on("error", () => {});
    if (client !== this.#client) {
      this.#client = client;
      await client.connect();
    }
    let answered = false;
    const answer = client.query(QUERY).then(() => {
      answered = true;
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
