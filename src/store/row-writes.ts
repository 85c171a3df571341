import type { BulkStatement, RowWrite } from "../engine/storage.ts";

/** The rows of one transaction, grouped by statement, so that the number of statements does not grow with the tasks. */
export class RowWrites {
  /** The approximate size of the rows, in characters. */
  size = 0;
  readonly #rows = new Map<BulkStatement, RowWrite[1][]>();

  get isEmpty(): boolean {
    return this.#rows.size === 0;
  }

  add(statement: BulkStatement, values: RowWrite[1]): void {
    const rows = this.#rows.get(statement);
    if (rows) rows.push(values);
    else this.#rows.set(statement, [values]);
    const last = values.at(-1);
    this.size += typeof last === "string" ? last.length + 100 : 100;
  }

  /** In the order of their phases. */
  get statements(): [BulkStatement, RowWrite[1][]][] {
    return [...this.#rows]
      .sort(([a], [b]) => (a.phase ?? 0) - (b.phase ?? 0))
      .map(([statement, rows]) => [statement, lastOfEachKey(rows, statement.keyLength)]);
  }
}

function lastOfEachKey(rows: RowWrite[1][], keyLength: number | undefined): RowWrite[1][] {
  if (!keyLength || rows.length === 1) return rows;
  return [...new Map(rows.map((row) => [row.slice(0, keyLength).join(" "), row])).values()];
}
