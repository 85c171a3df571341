import { randomUUID } from "node:crypto";
import pg from "pg";
import sql from "sql-template-tag";
import { z } from "zod";
import type { WatchList } from "../../engine/storage.ts";
import { tryParseJson } from "../../protocol/json.ts";
import type { Feed, TaskSource } from "../database.ts";
import { searchable } from "../keys.ts";
import { isNotDamaged } from "../quarantine.ts";
import { LAST_EVENT, selectTasks } from "../task-rows.ts";
import type { Connections } from "./connections.ts";

/** NOTIFY serializes all commits in the database, so it is sent apart from the data, and at most this often. */
const GATHER_MS = 5;
/** A notice must stay under 8,000 bytes. */
const IDS_PER_NOTICE = 150;
const POLL_MS = 1000;

const noticeSchema = z.object({ from: z.string(), ids: z.array(z.string()), topics: z.array(z.string()) });
type Notice = z.output<typeof noticeSchema>;

interface Pending {
  ids: Set<string>;
  topics: Set<string>;
}

const noChanges = (): Pending => ({ ids: new Set(), topics: new Set() });

/** Notifies this process of other replicas' writes. A notice is only a hint, and polling covers a lost one. */
export class ChangeFeed implements Feed {
  readonly #connections: Connections;
  readonly #db: TaskSource;
  readonly #self = randomUUID();
  readonly #lists = new Set<WatchList>();
  readonly #listeners = new Map<() => Promise<void>, string>();
  readonly #poll = setInterval(() => this.#pollAll(), POLL_MS).unref();
  #client: pg.Client | undefined;
  #unsent = noChanges();
  #sendTimer: NodeJS.Timeout | undefined;
  #stale = noChanges();
  #refreshing = false;

  constructor(connections: Connections, db: TaskSource) {
    this.#connections = connections;
    this.#db = db;
  }

  subscribe(list: WatchList): () => void {
    this.#lists.add(list);
    return () => this.#lists.delete(list);
  }

  changed(taskIds: Iterable<string>): void {
    for (const id of taskIds) this.#unsent.ids.add(id);
    if (this.#unsent.ids.size + this.#unsent.topics.size > 0)
      this.#sendTimer ??= setTimeout(() => void this.#send(), GATHER_MS);
  }

  signal(topic: string): void {
    this.#unsent.topics.add(topic);
    this.changed([]);
  }

  onSignal(topic: string, listener: () => Promise<void>): () => void {
    this.#listeners.set(listener, topic);
    return () => this.#listeners.delete(listener);
  }

  async listen(): Promise<void> {
    if (this.#client || this.#connections.closed) return;
    const client = new pg.Client(this.#connections.config);
    this.#client = client;
    const lost = (): void => {
      if (this.#client === client) this.#client = undefined;
      client.end().catch(() => {});
    };
    client.on("error", lost).on("notification", ({ payload }) => this.#onNotice(payload));
    // A later release recognises a running replica by this exact text, which must stay the connection's last query.
    await client
      .connect()
      .then(() => client.query(`LISTEN "${this.#connections.address.schema}"`))
      .catch(lost);
  }

  async close(): Promise<void> {
    clearInterval(this.#poll);
    if (this.#sendTimer) await this.#send();
    await this.#client?.end().catch(() => {});
  }

  async #send(): Promise<void> {
    clearTimeout(this.#sendTimer);
    const [ids, topics] = [[...this.#unsent.ids], [...this.#unsent.topics]];
    const notices: string[] = [];
    do notices.push(JSON.stringify({ from: this.#self, ids: ids.splice(0, IDS_PER_NOTICE), topics } satisfies Notice));
    while (ids.length > 0);
    this.#unsent = noChanges();
    const text =
      "SELECT set_config('synchronous_commit', 'off', true), pg_notify($1, notice) FROM unnest($2::text[]) notice";
    await this.#connections.pool.query(text, [this.#connections.address.schema, notices]).catch(() => {});
    this.#sendTimer = undefined;
    if (!this.#connections.closed) this.changed([]);
  }

  #onNotice(payload = ""): void {
    // Any user of the database can send on the channel.
    const notice = payload.includes(this.#self) ? undefined : noticeSchema.safeParse(tryParseJson(payload)).data;
    if (notice) void this.#refresh(notice.ids, notice.topics);
  }

  #pollAll(): void {
    // Listens only after opening, or a migration would mistake this process for an older replica.
    this.#connections.opened.then(
      () => this.listen(),
      () => {},
    );
    void this.#refresh(
      [...this.#lists].flatMap((list) => [...list.ids()]),
      this.#listeners.values(),
    );
  }

  async #refresh(ids: Iterable<string>, topics: Iterable<string>): Promise<void> {
    for (const id of ids) this.#stale.ids.add(id);
    for (const topic of topics) this.#stale.topics.add(topic);
    if (this.#refreshing) return;
    this.#refreshing = true;
    try {
      while (this.#stale.ids.size + this.#stale.topics.size > 0) {
        const stale = this.#stale;
        this.#stale = noChanges();
        for (const list of this.#lists) await this.#update(list, stale.ids);
        for (const [listener, topic] of this.#listeners) if (stale.topics.has(topic)) await listener();
      }
    } catch {
      // The failure has been logged, and the next poll checks everything again.
    } finally {
      this.#refreshing = false;
    }
  }

  async #update(list: WatchList, ids: Set<string>): Promise<void> {
    const known = [...ids].flatMap((id) => {
      const { version, seq = 0 } = list.known(id) ?? {};
      return version === undefined ? [] : { id: searchable(id), version, seq };
    });
    if (known.length === 0) return;
    const column = (name: keyof (typeof known)[number]): unknown[] => known.map((one) => one[name]);
    const changed = await this.#db.all<{ id: string }>(sql`SELECT known.id
      FROM unnest(${column("id")}::text[], ${column("version")}::integer[], ${column("seq")}::integer[]) known (id, version, seq)
      LEFT JOIN tasks ON tasks.id = known.id COLLATE "C"
      WHERE (tasks.id IS NULL OR tasks.version > known.version OR ${LAST_EVENT} > known.seq) AND ${isNotDamaged("known.id")}`);
    if (changed.length === 0) return;
    const gone = new Set(changed.map(({ id }) => id));
    for (const task of await selectTasks(this.#db, sql`FROM tasks WHERE id = ANY (${[...gone]}::text[])`)) {
      gone.delete(task.id);
      list.update(task.id, task);
    }
    for (const id of gone) list.update(id, undefined);
  }
}
