/** `task.file` streams its source into the file store, and then delivers an artifact that refers to it. */

import { Readable } from "node:stream";
import type { Attempt } from "../../agent/steps.ts";
import type { OperationTools } from "../../engine/feature.ts";
import { NonRetryable, retryOptions, withRetries } from "../../engine/operations/attempts.ts";
import { toRecordable } from "../../engine/recordable.ts";
import type { Live, Plan } from "../../engine/run/operation.ts";
import type { Run } from "../../engine/run/run.ts";
import { addChunk, reportDelivered } from "../../engine/transitions/artifacts.ts";
import { ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { struct } from "../../protocol/fields.ts";
import { compact, type Json, type JsonObject } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import type { Part } from "../../protocol/types.ts";
import type { StoredFile } from "../../store/files/file-rows.ts";
import type { Files } from "./files.ts";
import { mediaTypeFault, nameFault, typeOfName } from "./names.ts";
import { referenceTo } from "./references.ts";
import { RefusedFile } from "./refused-file.ts";

const optionsSchema = option
  .object({
    ...retryOptions,
    mediaType: option.name.optional(),
    description: option.name.optional(),
    metadata: struct.optional(),
  })
  .prefault({});

/** What the journal holds. */
interface Recorded {
  artifactId: string;
  parts: Part[];
}

export async function deliverFile(
  files: Files,
  { run, perform }: OperationTools,
  name: string,
  source: unknown,
  options: unknown,
): Promise<Part> {
  // A replay makes the stream again and does not read it. Its file may be gone by then.
  if (source instanceof Readable) source.on("error", () => {});
  try {
    const { parts } = await perform<Recorded>("file", name, (what) => plan(files, run, what, name, source, options));
    return structuredClone(parts[0] as Part);
  } finally {
    if (source instanceof Readable) source.destroy();
    else if (source instanceof ReadableStream && !source.locked) source.cancel().catch(() => {});
  }
}

function plan(files: Files, run: Run, what: string, name: string, source: unknown, given: unknown): Plan {
  const { mediaType = typeOfName(name), description, metadata, ...policy } = option.parse(optionsSchema, given, what);
  const [badName, badType] = [nameFault(name), mediaTypeFault(mediaType)];
  if (badName || badType) throw invalidOptions(`${what}'s ${badName ? `name ${badName}` : `mediaType ${badType}`}.`);
  if (typeof source !== "function") {
    if (!piecesOf(source)) throw notASource(`${what} was given`, source);
    if ((policy.retries || policy.retryIf) && !(source instanceof Uint8Array || source instanceof Blob))
      throw invalidOptions(`${what} has retries, but a stream can be read only once. Pass a function that returns it.`);
  }
  const about = { name, description, metadata: toRecordable(metadata, `${what}'s metadata`, run.env.limits) };
  const head = run.redactor.mask(compact(about)) as { name: string; metadata?: JsonObject };

  const attempt = async (current: Attempt): Promise<{ file: StoredFile; parts: Part[] }> => {
    const given: unknown = typeof source === "function" ? await source(current) : source;
    // A Node stream can be destroyed while it is being read.
    const made =
      given instanceof ReadableStream ? Readable.fromWeb(given, { objectMode: true, highWaterMark: 1 }) : given;
    const pieces = piecesOf(made);
    if (!pieces) throw new NonRetryable(notASource(`${what}'s function returned`, made));
    const { signal } = current;
    if (made instanceof Readable) made.on("error", () => {});
    let parts: Part[] = [];
    const onWhole = async (file: StoredFile): Promise<void> => {
      parts = await run.redactor.parts([referenceTo(file)]);
    };
    try {
      const request = { caller: run.task.caller, filename: head.name, mediaType, signal, onWhole };
      return { file: await files.put(bytesOf(pieces, what), request), parts };
    } catch (error) {
      throw error instanceof RefusedFile ? new NonRetryable(new ErrandError("LIMIT_EXCEEDED", error.message)) : error;
    } finally {
      if (made instanceof Readable) made.destroy();
    }
  };

  const live: Live = async (operation) => {
    const { file, parts } = await withRetries(operation, policy, attempt);
    const artifactId = operation.id;
    operation.onRecord = (tx) => {
      reportDelivered(tx, { artifactId, name: head.name, bytes: file.size, sha256: file.sha256 });
      addChunk(tx, { artifactId, ...head, parts }, { append: false, lastChunk: true });
    };
    return structuredClone({ artifactId, parts } satisfies Recorded) as unknown as Json;
  };
  return { live, runsCode: true };
}

/** A string is refused, because it could be the content or a path. */
function piecesOf(source: unknown): AsyncIterable<unknown> | Iterable<unknown> | undefined {
  if (source instanceof Uint8Array) return [source];
  if (source instanceof ArrayBuffer) return [new Uint8Array(source)];
  if (source instanceof Blob) return { [Symbol.asyncIterator]: () => source.stream().values() };
  const isIterable =
    typeof source === "object" && source && (Symbol.asyncIterator in source || Symbol.iterator in source);
  return isIterable ? (source as AsyncIterable<unknown>) : undefined;
}

async function* bytesOf(pieces: AsyncIterable<unknown> | Iterable<unknown>, what: string): AsyncGenerator<Uint8Array> {
  // A piece of text may end in the first half of a character.
  let half = "";
  for await (const piece of pieces) {
    if (typeof piece !== "string" && !(piece instanceof Uint8Array))
      throw new NonRetryable(new ErrandError("INVALID_CONTENT", `${what} has a chunk that is neither bytes nor text.`));
    const text = typeof piece === "string" ? half + piece : half;
    half = typeof piece === "string" && /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
    if (text) yield Buffer.from(half ? text.slice(0, -1) : text);
    if (typeof piece !== "string") yield piece;
  }
  yield Buffer.from(half);
}

function notASource(what: string, source: unknown): ErrandError {
  const fix =
    typeof source === "string"
      ? "a string. For text pass Buffer.from(text), and for a path () => createReadStream(path)"
      : "neither bytes nor a stream. Of a Response pass its body, and of task.open its stream";
  return new ErrandError("INVALID_CONTENT", `${what} ${fix}.`);
}
