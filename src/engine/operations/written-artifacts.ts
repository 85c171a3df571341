/**
 * The artifacts that steps `write` to. Each stays open until the task ends. A chunk names its step if the one before it
 * was another's, so that a new attempt can take back what the last one wrote and leave the rest.
 */
import { toParts } from "../../protocol/content.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import type { Part } from "../../protocol/types.ts";
import { readWritten } from "../read/read-written.ts";
import { type Operation, operationId } from "../run/operation.ts";
import type { Run } from "../run/run.ts";
import { StreamMask } from "../run/stream-mask.ts";
import type { Transaction, Transition } from "../transaction.ts";
import { addChunk, closeArtifact, reportDelivered } from "../transitions/artifacts.ts";
import { reserve, WINDOW_BYTES, WINDOW_CHUNKS } from "./artifact.ts";
import { Digest } from "./digest.ts";

const DONE = Promise.resolve();

/** An artifact as this run has sent it, which may be ahead of what is committed. */
interface Written {
  id: string;
  name: string;
  /** The next chunk replaces its content. */
  isEmpty: boolean;
  lastWriter?: string;
  /** The keys of the steps that have written to it, and have not succeeded. */
  unfinished: Set<string>;
}

export class WrittenArtifacts {
  readonly #run: Run;
  readonly #byName = new Map<string, Written>();
  /** The bytes that each running step has written. */
  readonly #bytes = new Map<string, number>();
  /** By the key of a running step, and the name of an artifact. Only a run that has links needs them. */
  #masks: Map<string, Map<string, StreamMask>> | undefined;
  #unawaited = { chunks: 0, bytes: 0 };
  /** Set while chunks wait behind a `scan`, or behind the taking back of others. */
  #queue: Promise<void> | undefined;

  constructor(run: Run) {
    this.#run = run;
    for (const [id, { name, unfinished }] of Object.entries(run.task.written ?? {}))
      this.#byName.set(name, { id, name, isEmpty: false, unfinished: new Set(unfinished) });
  }

  /** Chunks are sent in the order of the calls. Resolves at once, unless the store is far behind. */
  write(key: string, given: unknown, chunk: unknown): Promise<void> {
    const run = this.#run;
    if (typeof given !== "string" || given === "")
      throw new ErrandError(
        "INVALID_OPTIONS",
        'write needs an artifact\'s name as its first argument: write("answer", …).',
      );
    if (chunk === "") return DONE;
    const name = run.redactor.mask(given);
    const raw = toParts(chunk, `A chunk of the artifact ${quote(name)}`, run.env.limits.jsonDepth);
    const parts = run.redactor.parts(run.redactor.hasLinks ? this.#maskFor(key, name).mask(raw) : raw);
    if (Array.isArray(parts) && !this.#queue) return this.#send(key, name, parts);
    // It is awaited only when its turn comes.
    Promise.resolve(parts).catch(() => {});
    return this.#enqueue(async () => this.#send(key, name, await parts));
  }

  /** Call it before each attempt of a step. Returns a promise only if there may be something to take back. */
  takeBack(key: string): Promise<void> | undefined {
    this.#masks?.delete(key);
    const touched = (): Written[] => [...this.#byName.values()].filter(({ unfinished }) => unfinished.has(key));
    if (!this.#queue && (this.#byName.size === 0 || touched().length === 0)) return undefined;
    return this.#enqueue(async () => {
      this.#run.artifactBytes -= this.#bytes.get(key) ?? 0;
      this.#bytes.delete(key);
      for (const artifact of touched()) await this.#rewrite(artifact, key);
    });
  }

  /** Call it when the step has its result or its last error. */
  settle(operation: Operation, succeeded: boolean): void {
    this.#masks?.delete(operation.key);
    if (this.#byName.size === 0) return;
    const { key } = operation;
    const bytes = this.#bytes.get(key) ?? 0;
    this.#bytes.delete(key);
    const finished = [...this.#byName.values()].filter(({ unfinished }) => succeeded && unfinished.delete(key));
    operation.onRecord = (tx) => {
      tx.task.artifactBytes += bytes;
      for (const artifact of finished) setUnfinished(tx, artifact, (keys) => keys.filter((other) => other !== key));
    };
  }

  /** For the task's completion: closes the artifacts whose steps have all succeeded. The others end as incomplete. */
  closeAll(): Promise<Transition> | undefined {
    if (this.#byName.size === 0) return undefined;
    const run = this.#run;
    return run.read(async () => {
      const task = await run.env.tasks.read(run.task.id);
      const closings: Transition[] = [];
      for (const { id, name, unfinished } of this.#byName.values()) {
        if (unfinished.size > 0) continue;
        const parts = (await readWritten(run.env.tasks, task, id)).flatMap((segment) => segment.parts);
        const whole = new Digest().add(parts).end();
        closings.push((tx) => {
          if (tx.current.written?.[id]?.unfinished.length !== 0) return;
          closeArtifact(tx, id);
          reportDelivered(tx, { artifactId: id, name, ...whole });
        });
      }
      return (tx) => {
        for (const close of closings) close(tx);
      };
    });
  }

  #maskFor(key: string, name: string): StreamMask {
    this.#masks ??= new Map();
    const byName = this.#masks.get(key) ?? new Map<string, StreamMask>();
    const mask = byName.get(name) ?? new StreamMask();
    this.#masks.set(key, byName.set(name, mask));
    return mask;
  }

  #send(key: string, name: string, parts: Part[]): Promise<void> {
    const run = this.#run;
    const bytes = reserve(run, parts);
    this.#bytes.set(key, (this.#bytes.get(key) ?? 0) + bytes);
    const artifact = this.#byName.get(name) ?? this.#open(name);
    const isFirst = !artifact.unfinished.has(key);
    artifact.unfinished.add(key);
    if (isFirst) run.append((tx) => setUnfinished(tx, artifact, (keys) => [...keys, key]));
    run.append(this.#chunk(artifact, key, parts));
    this.#unawaited.bytes += bytes;
    if (++this.#unawaited.chunks < WINDOW_CHUNKS && this.#unawaited.bytes < WINDOW_BYTES) return DONE;
    this.#unawaited = { chunks: 0, bytes: 0 };
    return run.write(() => {});
  }

  #open(name: string): Written {
    const id = operationId(this.#run.start.firstTaskId, `written:${name}`);
    const artifact = { id, name, isEmpty: true, unfinished: new Set<string>() };
    this.#byName.set(name, artifact);
    return artifact;
  }

  #chunk(artifact: Written, writer: string, parts: Part[]): Transition {
    const { id: artifactId, name, isEmpty, lastWriter } = artifact;
    const by = isEmpty || writer !== lastWriter ? writer : undefined;
    Object.assign(artifact, { isEmpty: false, lastWriter: writer });
    return (tx) => {
      addChunk(tx, isEmpty ? { artifactId, name, parts } : { artifactId, parts }, {
        append: !isEmpty,
        lastChunk: false,
      });
      if (by !== undefined) Object.assign(tx.events.at(-1) as object, { by });
    };
  }

  /** The protocol can only replace a whole artifact, so the other steps' content is sent again. */
  async #rewrite(artifact: Written, key: string): Promise<void> {
    const run = this.#run;
    const { tasks } = run.env;
    await run.write(() => {});
    const kept = await run.retryWhileUnavailable(async () =>
      readWritten(tasks, await tasks.read(run.task.id), artifact.id, [key]),
    );
    artifact.isEmpty = true;
    const chunks = (kept.length > 0 ? kept : [{ by: key, parts: [{ text: "" }] }]).map(({ by, parts }) =>
      this.#chunk(artifact, by, parts),
    );
    artifact.isEmpty = kept.length === 0;
    artifact.unfinished.delete(key);
    await run.write((tx) => {
      for (const chunk of chunks) chunk(tx);
      setUnfinished(tx, artifact, (keys) => keys.filter((other) => other !== key));
    });
  }

  #enqueue(work: () => Promise<void>): Promise<void> {
    const done = (this.#queue ?? DONE).then(work);
    const queue = done
      .catch(() => {})
      .then(() => {
        if (this.#queue === queue) this.#queue = undefined;
      });
    this.#queue = queue;
    return done;
  }
}

function setUnfinished(
  { task }: Transaction,
  { id, name }: Written,
  change: (keys: readonly string[]) => string[],
): void {
  task.written = { ...task.written, [id]: { name, unfinished: change(task.written?.[id]?.unfinished ?? []) } };
}
