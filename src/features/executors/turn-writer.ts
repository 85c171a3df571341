import { isDeepStrictEqual } from "node:util";
import type { TurnChunk, TurnEnding, TurnStatus } from "../../agent/turn.ts";
import { inScope } from "../../engine/error-scope.ts";
import { reserve } from "../../engine/operations/artifact.ts";
import { Digest } from "../../engine/operations/digest.ts";
import type { Operation } from "../../engine/run/operation.ts";
import type { Transaction, Transition } from "../../engine/transaction.ts";
import { closeArtifact, reportDelivered } from "../../engine/transitions/artifacts.ts";
import { showQuestions } from "../../engine/transitions/waits.ts";
import { ErrandError, Rejected } from "../../protocol/errors.ts";
import { isTerminal } from "../../protocol/states.ts";
import { describeError } from "../../telemetry/log.ts";
import { conclude, deliverChunk, endTurn, leavePause, pause, progress } from "./transitions.ts";
import { readChunk, readEnding, readReport } from "./validation.ts";

/** Writes an executor's events of one turn, in order. The executor never waits for a commit. */
export class TurnWriter {
  readonly #operation: Operation;
  readonly #inputTimeout: number;
  readonly #stopExecutor: () => void;
  /** The artifacts that this turn has begun and not ended. */
  readonly #streams = new Map<string, { name?: string; digest: Digest }>();
  /** Keeps the writes in order, because `scan` may be slow. */
  #queue: Promise<void> = Promise.resolve();
  #failure: { error: unknown } | undefined;
  /** The reported pause during which the executor keeps running. */
  #pause: TurnStatus | undefined;
  #unwatch: (() => void) | undefined;
  #over = false;
  /** The bytes of chunks in mid-stream. They are added to the record later, so that each chunk is only an append. */
  #uncountedBytes = 0;
  readonly #abort = new AbortController();

  constructor(operation: Operation, inputTimeout: number, stopExecutor: () => void) {
    this.#operation = operation;
    this.#inputTimeout = inputTimeout;
    this.#stopExecutor = stopExecutor;
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  report(said: TurnStatus): void {
    if (this.#over) return;
    const { run, key } = this.#operation;
    const given = readReport(said, run.env.limits);
    this.#pause = given.state === "TASK_STATE_AUTH_REQUIRED" ? given : undefined;
    const pauses = this.#pause !== undefined;
    if (pauses) this.#watch();
    this.#enqueue(async () => {
      const status = await this.#scanned(given).catch((error: unknown) => {
        if (pauses || !(error instanceof Rejected)) throw error;
        run.env.log.warn({ ...run.logFields, error: describeError(error) }, "A progress message was dropped by scan");
        return { ...given, message: undefined };
      });
      return (tx) => {
        if (!leavePause(tx, key)) return;
        if (!pauses) return progress(tx, status);
        pause(tx, key, status, this.#inputTimeout);
        showQuestions(tx);
      };
    });
  }

  deliver(said: TurnChunk): void {
    if (this.#over) return;
    const { run, key } = this.#operation;
    const { artifact: head, ...position } = readChunk(said, run.env.limits);
    const { artifactId, name } = head;
    this.#enqueue(async () => {
      const parts = await run.redactor.parts(head.parts);
      this.#uncountedBytes += reserve(run, parts);
      const bytes = position.append && !position.lastChunk ? 0 : this.#takeBytes();
      if (!position.append) this.#streams.set(artifactId, { name, digest: new Digest() });
      this.#streams.get(artifactId)?.digest.add(parts);
      const audit = position.lastChunk ? this.#delivered([artifactId]) : undefined;
      return (tx) => {
        if (tx.current.waits.get(key)?.settledAt !== undefined) return;
        deliverChunk(tx, { ...position, artifact: { ...head, parts } }, bytes);
        audit?.(tx);
      };
    }, "append");
  }

  /** Resolves when the operation has an open wait, or its `onRecord` ends the task. */
  async until(play: () => Promise<TurnEnding>): Promise<void> {
    const { signal, env } = this.#operation.run;
    signal.addEventListener("abort", () => this.#over || this.#interrupt(signal.reason));
    const interrupted = new Promise<undefined>((resolve) =>
      this.signal.addEventListener("abort", () => resolve(undefined)),
    );
    let ending: TurnEnding | undefined;
    try {
      ending = await Promise.race([interrupted, play().then((said) => readEnding(said, env.limits))]);
    } finally {
      this.#over = true;
      this.#unwatch?.();
      await this.#queue;
    }
    if (this.#failure) throw this.#failure.error;
    if (ending) await this.#end(ending);
  }

  async #end(given: TurnEnding): Promise<void> {
    const { run, key } = this.#operation;
    const stays = isDeepStrictEqual(given, this.#pause);
    const ending = stays ? given : await this.#scanned(given);
    const ends = isTerminal(ending.state);
    // An artifact is complete without a `lastChunk`, unless the task ends unsuccessfully.
    const whole = !ends || ending.state === "TASK_STATE_COMPLETED";
    const audit = this.#delivered(whole ? [...this.#streams.keys()] : []);
    const bytes = this.#takeBytes();
    const closeArtifacts = (tx: Transaction): void => {
      tx.task.artifactBytes += bytes;
      if (whole) for (const id of Object.keys(tx.task.openArtifacts)) closeArtifact(tx, id);
      audit(tx);
    };
    if (!ends || this.#unwatch) {
      await run.write((tx) => {
        if (!(stays || leavePause(tx, key)) || ends) return;
        closeArtifacts(tx);
        if (!stays) pause(tx, key, ending, this.#inputTimeout);
        endTurn(tx);
      });
    }
    if (this.#operation.openWait) return;
    this.#operation.onRecord = (tx) => {
      closeArtifacts(tx);
      endTurn(tx);
      conclude(tx, ending);
    };
  }

  #takeBytes(): number {
    const bytes = this.#uncountedBytes;
    this.#uncountedBytes = 0;
    return bytes;
  }

  #enqueue(prepare: () => Promise<Transition>, how: "write" | "append" = "write"): void {
    this.#queue = this.#queue.then(async () => {
      if (this.#failure) return;
      try {
        void this.#operation.run[how](await prepare());
      } catch (error) {
        this.#failure = { error };
        this.#interrupt(error);
        this.#stopExecutor();
      }
    });
  }

  /** Aborts the turn. This runs in the run's error scope, because the signal's listeners are the agent's code. */
  #interrupt(reason: unknown): void {
    this.#over = true;
    inScope({ errorScope: this.#operation.run }, () => this.#abort.abort(reason));
  }

  async #scanned<Given extends TurnStatus>(status: Given): Promise<Given> {
    if (!status.message) return status;
    const parts = await this.#operation.run.redactor.parts(status.message.parts);
    return { ...status, message: { ...status.message, parts } };
  }

  /** Finishes these streams' digests, and returns a transition that reports them. */
  #delivered(ids: string[]): (tx: Transaction) => void {
    const delivered = ids.flatMap((artifactId) => {
      const stream = this.#streams.get(artifactId);
      this.#streams.delete(artifactId);
      return stream ? { artifactId, name: stream.name, ...stream.digest.end() } : [];
    });
    return (tx) => {
      for (const one of delivered) reportDelivered(tx, one);
    };
  }

  /** Aborts the turn when its pause is answered or times out. */
  #watch(): void {
    if (this.#unwatch) return;
    const { run, key } = this.#operation;
    this.#unwatch = run.env.tasks.watch(run.task, (task) => {
      if (task?.waits.get(key)?.settledAt === undefined) return;
      this.#interrupt(new ErrandError("ENDED", "An answer or its deadline has ended the turn."));
    });
  }
}
