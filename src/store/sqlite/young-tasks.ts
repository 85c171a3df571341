import type { LogEvent, TaskRecord } from "../records.ts";

const MOST_TASKS = 256;
const MOST_CHARACTERS = 8192;

/** A task's rows: as JSON where the reader needs a copy of its own. */
interface TaskRows {
  /** What `record` was made from, for those who only read. */
  task: TaskRecord;
  record: string;
  events: LogEvent[];
  journal: string[];
  /** Of the events and the journal, as JSON. */
  characters: number;
}

type Young = TaskRows & { number: number };

/**
 * The rows of the newest small tasks. A task is read back several times in its first moments, and this process is the
 * file's only writer, so those reads need not go to SQLite. It is changed inside the transaction, which no read can
 * interrupt, and must be cleared if that fails.
 */
export class YoungTasks {
  readonly #byId = new Map<string, Young>();
  /** The ids in a ring, so that the oldest is the one that a new task takes the place of. */
  readonly #ring: string[] = [];
  #next = 0;

  get(id: string): Young | undefined {
    return this.#byId.get(id);
  }

  begin(number: number, task: TaskRecord): void {
    const { id } = task;
    this.#byId.delete(this.#ring[this.#next] ?? "");
    this.#ring[this.#next] = id;
    this.#next = (this.#next + 1) % MOST_TASKS;
    this.#byId.set(id, { number, task, record: "", events: [], journal: [], characters: 0 });
  }

  /** Replaces the record and appends the rest. A task that outgrows its share is forgotten. */
  extend({ task, record, events, journal, characters }: TaskRows): void {
    const { id } = task;
    const rows = this.#byId.get(id);
    if (!rows) return;
    rows.characters += characters;
    if (rows.characters + record.length > MOST_CHARACTERS) {
      this.#byId.delete(id);
      return;
    }
    rows.task = task;
    rows.record = record;
    rows.events.push(...events);
    rows.journal.push(...journal);
  }

  clear(): void {
    this.#byId.clear();
  }
}
