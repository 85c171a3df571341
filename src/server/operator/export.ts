/** The audit as JSON Lines. */
import type { ServerResponse } from "node:http";
import { ReadableStream as NodeStream } from "node:stream/web";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { AuditEntry } from "../../runtime/operator/views.ts";

/**
 * A failure after the first batch is too late for a status. It breaks the connection, and as a proxy may hide that, the
 * last line is what `explain` makes of it.
 */
export async function exportResponse(
  batches: AsyncGenerator<AuditEntry[]>,
  outgoing: ServerResponse,
  explain: (error: unknown) => object,
): Promise<Response> {
  const first = await batches.next();
  async function* chunks(): AsyncGenerator<Buffer> {
    try {
      if (!first.done) yield linesOf(first.value);
      for await (const entries of batches) yield linesOf(entries);
    } catch (error) {
      yield linesOf([explain(error)]);
      // By then the line has gone out.
      await nextTurn();
      outgoing.destroy();
    }
  }
  const headers = { "content-type": "application/jsonl; charset=utf-8" };
  return new Response(NodeStream.from(chunks()) as ReadableStream, { headers });
}

function linesOf(values: readonly object[]): Buffer {
  return Buffer.from(values.map((value) => `${JSON.stringify(value)}\n`).join(""));
}
