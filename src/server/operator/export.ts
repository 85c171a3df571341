/** Streams the audit export as JSON Lines. */
import type { ServerResponse } from "node:http";
import { ReadableStream as NodeStream } from "node:stream/web";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { AuditEntryView } from "../../operator/audit-views.ts";

/**
 * A failure after the first batch is too late for an HTTP status, so the connection is destroyed. A proxy may hide
 * that, so the error from `explain` is also written as the last line.
 */
export async function exportResponse(
  batches: AsyncGenerator<AuditEntryView[]>,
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
      // Lets the last line be sent first.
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
