import type { Sql } from "sql-template-tag";
import sql from "sql-template-tag";
import { type Blobs, MissingBlob } from "../files/blobs.ts";

/** Most files are compressed already, so PostgreSQL is told not to try. */
export const BLOBS_TABLE = `
  CREATE TABLE file_chunks (file_id text COLLATE "C", start bigint, bytes bytea NOT NULL, PRIMARY KEY (file_id, start));
  ALTER TABLE file_chunks ALTER bytes SET STORAGE EXTERNAL;`;

const DELETE_CHUNKS = 64;

/** A row for each chunk. Each statement is short, so that a transfer holds no connection and no transaction. */
export class PostgresBlobs implements Blobs {
  readonly name = "PostgreSQL";
  readonly #all: <Row>(query: Sql) => Promise<Row[]>;

  constructor(all: <Row>(query: Sql) => Promise<Row[]>) {
    this.#all = all;
  }

  async write(id: string, chunks: AsyncIterable<Buffer>): Promise<void> {
    let start = 0;
    for await (const chunk of chunks) {
      await this.#all(sql`INSERT INTO file_chunks VALUES (${id}, ${start}, ${chunk})`);
      start += chunk.length;
    }
  }

  async *read(id: string, start: number, end: number): AsyncGenerator<Buffer> {
    for (let at = start; at < end; ) {
      const [row] = await this.#all<{ start: number; bytes: Buffer }>(
        sql`SELECT start, bytes FROM file_chunks WHERE file_id = ${id} AND start <= ${at} ORDER BY start DESC LIMIT 1`,
      );
      const chunk = row?.bytes.subarray(at - row.start, end - row.start);
      if (!chunk?.length) throw new MissingBlob();
      at += chunk.length;
      yield chunk;
    }
  }

  async delete(id: string): Promise<void> {
    const some = sql`DELETE FROM file_chunks WHERE file_id = ${id} AND start IN (
      SELECT start FROM file_chunks WHERE file_id = ${id} LIMIT ${DELETE_CHUNKS}) RETURNING 1`;
    while ((await this.#all(some)).length > 0);
  }
}
