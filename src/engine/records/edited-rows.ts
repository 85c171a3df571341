import type { RowChange, Rows, StoredRow } from "./rows.ts";
import { byNumber, CommittedRows } from "./rows.ts";

/** A task's rows inside a transaction. Every row that it hands out is a copy, which the transition may modify. */
export class EditedRows<Row, Tag extends string> implements Rows<Row, Tag> {
  readonly #base: CommittedRows<Row, Tag>;
  /** `json` is the row as it was when it was copied. */
  #edits: Map<string, RowChange<Row> & { json?: string }> | undefined;
  #lastNumber: number;
  #changes: RowChange<Row>[] | undefined;

  constructor(base: CommittedRows<Row, Tag>) {
    this.#base = base;
    this.#lastNumber = base.lastNumber;
  }

  get(key: string): Row | undefined {
    const edited = this.#edits?.get(key);
    const stored = edited ?? this.#base.byKey.get(key);
    if (edited || !stored || this.#changes) return stored?.row;
    const json = JSON.stringify(stored.row);
    const row: Row = JSON.parse(json);
    this.#edit({ number: stored.number, key, row, json });
    return row;
  }

  /** A row that replaces another keeps its place in the order. */
  set(key: string, row: Row): void {
    this.#edit({ number: this.#numberOf(key) ?? ++this.#lastNumber, key, row });
  }

  delete(key: string): void {
    const number = this.#numberOf(key);
    if (number !== undefined) this.#edit({ number, key });
  }

  all(): [string, Row][] {
    return this.#select([...this.#base.byKey.values()], () => true);
  }

  /** The oldest row that matches. Only that one is copied. */
  find<Found extends Row>(matches: (row: Row) => row is Found): [string, Found] | undefined {
    const committed = [...this.#base.byKey.values()].filter(({ row }) => matches(row));
    return this.#select(committed, matches, 1)[0] as [string, Found] | undefined;
  }

  tagged(tag: Tag, limit?: number): [string, Row][] {
    return this.#select(this.#base.withTag(tag), this.#base.index.tags[tag], limit);
  }

  due(now: number): [string, Row][] {
    return this.#select(this.#base.dueBy(now), (row) => (this.#base.index.dueAt(row) ?? Infinity) <= now);
  }

  /** `Infinity` if no row has a due time. */
  get nextDue(): number {
    const { byDue, index } = this.#base;
    const unedited = byDue.find(({ key }) => !this.#edits?.has(key));
    let next = (unedited && index.dueAt(unedited.row)) ?? Infinity;
    for (const { row } of this.#edits?.values() ?? []) next = Math.min(next, (row && index.dueAt(row)) ?? Infinity);
    return next;
  }

  /** Ends the editing, and returns the rows that differ from the committed ones. */
  seal(): RowChange<Row>[] {
    this.#changes ??= [...(this.#edits?.values() ?? [])].filter(({ key, row, json }) =>
      row ? json === undefined || json !== JSON.stringify(row) : this.#base.byKey.has(key),
    );
    return this.#changes;
  }

  /** Call it after the commit. Tasks with no rows share one empty set, so the first row creates a new set. */
  commit(): CommittedRows<Row, Tag> {
    const changes = this.seal();
    if (changes.length > 0 && this.#base.lastNumber === 0) return new CommittedRows(this.#base.index, changes);
    this.#base.apply(changes);
    return this.#base;
  }

  /** Leaves the rows out of the record's JSON. */
  toJSON(): undefined {
    return undefined;
  }

  #numberOf(key: string): number | undefined {
    return (this.#edits?.get(key) ?? this.#base.byKey.get(key))?.number;
  }

  #edit(edit: RowChange<Row> & { json?: string }): void {
    this.#edits ??= new Map();
    this.#edits.set(edit.key, edit);
  }

  /** `committed` are the rows that matched before the edits. */
  #select(committed: StoredRow<Row>[], matches: (row: Row) => boolean, limit?: number): [string, Row][] {
    const found: RowChange<Row>[] = committed.filter(({ key }) => !this.#edits?.has(key));
    for (const edit of this.#edits?.values() ?? []) if (edit.row && matches(edit.row)) found.push(edit);
    return found
      .sort(byNumber)
      .slice(0, limit)
      .map(({ key }) => [key, this.get(key) as Row]);
  }
}
