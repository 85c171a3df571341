/** A task's waits or children, in memory. They are indexed, so a task with many rows stays fast. */

/** How rows are found: by their due time, and by the tags that apply to them. */
export interface RowIndex<Row, Tag extends string> {
  dueAt(row: Row): number | undefined;
  tags: Record<Tag, (row: Row) => boolean>;
}

/** `number` is the row's key in the store. It increases with each new row, so it gives their order. */
export interface StoredRow<Row> {
  number: number;
  key: string;
  row: Row;
}

/** A change with no `row` deletes the row. */
export type RowChange<Row> = Omit<StoredRow<Row>, "row"> & { row?: Row };

export interface Rows<Row, Tag extends string> {
  get(key: string): Row | undefined;
  /** `all`, `tagged` and `due` return the oldest row first. */
  all(): [key: string, row: Row][];
  tagged(tag: Tag, limit?: number): [key: string, row: Row][];
  due(now: number): [key: string, row: Row][];
}

/** The rows as committed. All versions of a task's record in this process share them, and a commit updates them in place. */
export class CommittedRows<Row, Tag extends string> implements Rows<Row, Tag> {
  readonly index: RowIndex<Row, Tag>;
  readonly byKey = new Map<string, StoredRow<Row>>();
  /** The rows that have a due time, the earliest first. */
  readonly byDue: StoredRow<Row>[] = [];
  readonly #byTag = new Map<Tag, Set<StoredRow<Row>>>();
  lastNumber = 0;

  constructor(index: RowIndex<Row, Tag>, rows: RowChange<Row>[] = []) {
    this.index = index;
    this.apply(rows.sort(byNumber));
  }

  get(key: string): Row | undefined {
    return this.byKey.get(key)?.row;
  }

  all(): [string, Row][] {
    return entriesOf([...this.byKey.values()]);
  }

  tagged(tag: Tag, limit?: number): [string, Row][] {
    return entriesOf(this.withTag(tag).slice(0, limit));
  }

  due(now: number): [string, Row][] {
    return entriesOf(this.dueBy(now).sort(byNumber));
  }

  withTag(tag: Tag): StoredRow<Row>[] {
    return [...(this.#byTag.get(tag) ?? [])].sort(byNumber);
  }

  dueBy(now: number): StoredRow<Row>[] {
    return this.byDue.slice(0, this.#placeOf(now, Infinity));
  }

  apply(changes: readonly RowChange<Row>[]): void {
    for (const { number, key, row } of changes) {
      const old = this.byKey.get(key);
      if (old) this.#unindex(old);
      if (row) this.#add({ number, key, row });
      else this.byKey.delete(key);
    }
  }

  /** Leaves the rows out of the record's JSON. */
  toJSON(): undefined {
    return undefined;
  }

  #add(stored: StoredRow<Row>): void {
    const dueAt = this.index.dueAt(stored.row);
    this.byKey.set(stored.key, stored);
    this.lastNumber = Math.max(this.lastNumber, stored.number);
    if (dueAt !== undefined) this.byDue.splice(this.#placeOf(dueAt, stored.number), 0, stored);
    for (const tag in this.index.tags) {
      if (this.index.tags[tag](stored.row)) this.#byTag.set(tag, (this.#byTag.get(tag) ?? new Set()).add(stored));
    }
  }

  #unindex(stored: StoredRow<Row>): void {
    const dueAt = this.index.dueAt(stored.row);
    if (dueAt !== undefined) this.byDue.splice(this.#placeOf(dueAt, stored.number), 1);
    for (const rows of this.#byTag.values()) rows.delete(stored);
  }

  /** A binary search for the first row that does not come before this time and number. */
  #placeOf(dueAt: number, number: number): number {
    let [low, high] = [0, this.byDue.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const other = this.byDue[middle] as StoredRow<Row>;
      if (((this.index.dueAt(other.row) ?? 0) - dueAt || other.number - number) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

export function byNumber(a: { number: number }, b: { number: number }): number {
  return a.number - b.number;
}

function entriesOf<Row>(rows: StoredRow<Row>[]): [string, Row][] {
  return rows.map(({ key, row }) => [key, row]);
}
