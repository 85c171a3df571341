import type { ArtifactFactory, ArtifactHandle, Attempt } from "../../agent/steps.ts";
import { type Contents, readArtifact, toParts } from "../../protocol/content.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { struct } from "../../protocol/fields.ts";
import { compact, type JsonObject } from "../../protocol/json.ts";
import { describeLimit } from "../../protocol/limits.ts";
import * as option from "../../protocol/options.ts";
import type { Artifact, Part } from "../../protocol/types.ts";
import { type Folded, foldUpTo } from "../read/read-task.ts";
import { bytesOf, toRecordable } from "../recordable.ts";
import { AFFECTS, type LogEvent } from "../records/event.ts";
import type { Live, Operation, Plan } from "../run/operation.ts";
import type { Run } from "../run/run.ts";
import { stashParts } from "../run/stash.ts";
import { StreamMask } from "../run/stream-mask.ts";
import type { Transaction, Transition } from "../transaction.ts";
import { addChunk, closeArtifact, reportDelivered } from "../transitions/artifacts.ts";
import { NonRetryable, type RetryPolicy, retryOptions, withRetries } from "./attempts.ts";
import { Digest } from "./digest.ts";

/** A stream waits for its commit after this many chunks or bytes. */
export const WINDOW_CHUNKS = 1024;
export const WINDOW_BYTES = 1024 * 1024;

const optionsSchema = option
  .object({ ...retryOptions, description: option.name.optional(), metadata: struct.optional() })
  .prefault({});

const FIRST_CHUNK = { append: false, lastChunk: false };
const NEXT_CHUNK = { append: true, lastChunk: false };

type Head = Omit<Artifact, "parts">;

/** Its recorded result is the artifact's id. */
export function artifact(run: Run, what: string, name: string, content: unknown, given: unknown): Plan {
  const { description, metadata: anyMetadata, ...policy } = option.parse(optionsSchema, given, what);
  const { limits } = run.env;
  const metadata = toRecordable(anyMetadata, `${what}'s metadata`, limits) as JsonObject | undefined;
  if (typeof content === "object" && content !== null && Symbol.asyncIterator in content) {
    const fix = "Pass a function that returns it, so that a replay does not start it again.";
    throw new ErrandError("INVALID_CONTENT", `${what} was given a stream. ${fix}`);
  }
  const parts = typeof content === "function" ? undefined : toParts(content, what, limits.jsonDepth);
  const live: Live = async (operation) => {
    const head = { artifactId: operation.id, ...run.redactor.mask(compact({ name, description, metadata })) };
    if (parts) {
      const scanned = await run.redactor.parts(parts);
      operation.onRecord = await wholeArtifact(run, { ...head, parts: scanned });
      operation.logContent(scanned);
    } else {
      await stream(operation, head, content as ArtifactFactory, policy);
    }
    return head.artifactId;
  };
  return parts ? { live, content: { parts, details: { description, metadata } } } : { live, runsCode: true };
}

export function wholeArtifact(run: Run, artifact: Artifact): Transition | Promise<Transition> {
  const bytes = reserve(run, artifact.parts);
  const digest = new Digest().add(artifact.parts).end();
  const deliver = (tx: Transaction, stashed?: LogEvent["stashed"]): void => {
    reportDelivered(tx, { artifactId: artifact.artifactId, name: artifact.name, ...digest });
    addChunk(tx, artifact, { append: false, lastChunk: true });
    if (stashed) (tx.events.at(-1) as LogEvent).stashed = stashed;
    tx.task.artifactBytes += bytes;
  };
  return stashParts(run, artifact.parts)?.then((ids) => (tx: Transaction) => deliver(tx, ids)) ?? deliver;
}

/** Creates the artifact handles of one run. They share a fold, so each read loads only new events. */
export function artifactHandles(run: Run): (id: string) => ArtifactHandle {
  let folded: Folded | undefined;
  const read = async (id: string): Promise<Contents> => {
    folded = await foldUpTo(run.env.tasks, run.task, folded, AFFECTS.content);
    return readArtifact(structuredClone(folded.fold.artifact(id)?.parts ?? []));
  };
  return (id) => ({ id, read: () => run.read(() => read(id)) });
}

/** Counts the parts against the task's limit, and returns their size. */
export function reserve(run: Run, parts: readonly Part[]): number {
  const { limits } = run.env;
  const [first] = parts;
  const isToken = parts.length === 1 && first?.text !== undefined && Object.keys(first).length === 1;
  // The same number either way. Serialising a string alone is much quicker.
  const bytes = isToken ? bytesOf(first.text) + '[{"text":}]'.length : bytesOf(parts);
  if (run.artifactBytes + bytes > limits.artifactBytes) {
    const fix = "Deliver large files with task.file.";
    throw new ErrandError(
      "LIMIT_EXCEEDED",
      `The task's artifacts are over ${describeLimit(limits, "artifactBytes")}. ${fix}`,
    );
  }
  run.artifactBytes += bytes;
  return bytes;
}

async function stream(operation: Operation, head: Head, factory: ArtifactFactory, policy: RetryPolicy): Promise<void> {
  const { run, label } = operation;
  const { artifactId } = head;
  const what = `A chunk of ${label}`;
  let bytes = 0;
  let whole: ReturnType<Digest["end"]> | undefined;
  operation.onRecord = (tx) => {
    tx.task.artifactBytes += bytes;
    if (!whole) return;
    closeArtifact(tx, artifactId);
    reportDelivered(tx, { artifactId, name: head.name, ...whole });
  };

  const send = async (attempt: Attempt): Promise<Digest> => {
    // This attempt's chunks replace the last one's.
    run.artifactBytes -= bytes;
    bytes = 0;
    const { signal } = attempt;
    const digest = new Digest();
    const links = new StreamMask();
    let sent = 0;
    let bytesWritten = 0;
    const write = (parts: Part[]): void => {
      const append = sent++ > 0;
      digest.add(parts);
      run.append((tx) =>
        addChunk(tx, append ? { artifactId, parts } : { ...head, parts }, append ? NEXT_CHUNK : FIRST_CHUNK),
      );
    };
    for await (const chunk of chunksOf(await factory(attempt), label)) {
      signal.throwIfAborted();
      if (chunk === "") continue;
      let parts: Part[];
      try {
        const given = toParts(chunk, what, run.env.limits.jsonDepth);
        const outgoing = run.redactor.parts(run.redactor.hasLinks ? links.mask(given) : given);
        parts = Array.isArray(outgoing) ? outgoing : await outgoing;
        if (signal.aborted) break;
        bytes += reserve(run, parts);
      } catch (error) {
        throw new NonRetryable(error);
      }
      write(parts);
      if (sent % WINDOW_CHUNKS !== 0 && bytes - bytesWritten < WINDOW_BYTES) continue;
      bytesWritten = bytes;
      await run.write(() => {});
    }
    signal.throwIfAborted();
    if (sent === 0) write([{ text: "" }]);
    return digest;
  };

  whole = (await withRetries(operation, policy, send)).end();
}

function chunksOf(source: unknown, label: string): AsyncIterable<unknown> | Iterable<unknown> {
  if (typeof source === "string") return [source];
  if (typeof source === "object" && source !== null && (Symbol.asyncIterator in source || Symbol.iterator in source)) {
    return source as AsyncIterable<unknown>;
  }
  const message = `The function of ${label} did not return chunks. Return an async iterable, or make it an async generator.`;
  throw new NonRetryable(new ErrandError("INVALID_CONTENT", message));
}
