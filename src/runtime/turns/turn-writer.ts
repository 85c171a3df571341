import { isDeepStrictEqual } from "node:util";
import { ErrandError, Rejected } from "../../protocol/errors.ts";
import { isTerminal } from "../../protocol/states.ts";
import { describeError } from "../../telemetry/log.ts";
import type { Operation } from "../run/operation.ts";
import { reserve } from "../run/operations/artifact.ts";
import { Digest } from "../run/operations/digest.ts";
import { inScope } from "../scope.ts";
import type { Draft, Transition } from "../state/draft.ts";
import { addChunk, conclude, endTurn, goOn, pause, progress } from "../state/turns.ts";
import { showQuestions } from "../state/waits.ts";
import type { TurnChunk, TurnEnding, TurnStatus } from "./turn.ts";
import { readChunk, readEnding, readReport } from "./words.ts";

/** Writes what a player says in one turn, in order. The player never waits for the disk. */
export class TurnWriter {
  readonly #operation: Operation;
  readonly #inputTimeout: number;
  readonly #stopPlayer: () => void;
  /** Of the artifacts that this turn has begun and not ended. */
  readonly #streams = new Map<string, { name?: string; digest: Digest }>();
  /** One write after the other, as `scan` may be slow. */
  #line: Promise<void> = Promise.resolve();
  #failure: { error: unknown } | undefined;
  /** The pause in which the player goes on running. */
  #pause: TurnStatus | undefined;
  #unwatch: (() => void) | undefined;
  #over = false;
  readonly #abort = new AbortController();

  constructor(operation: Operation, inputTimeout: number, stopPlayer: () => void) {
    this.#operation = operation;
    this.#inputTimeout = inputTimeout;
    this.#stopPlayer = stopPlayer;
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
    this.#inLine(async () => {
      const status = await this.#scanned(given).catch((error: unknown) => {
        if (pauses || !(error instanceof Rejected)) throw error;
        run.env.log.warn({ ...run.logFields, error: describeError(error) }, "A progress message was dropped by scan");
        return { ...given, message: undefined };
      });
      return (draft) => {
        if (!goOn(draft, key)) return;
        if (!pauses) return progress(draft, status);
        pause(draft, key, status, this.#inputTimeout);
        showQuestions(draft);
      };
    });
  }

  deliver(said: TurnChunk): void {
    if (this.#over) return;
    const { run, key } = this.#operation;
    const { artifact: head, ...position } = readChunk(said, run.env.limits);
    const { artifactId, name } = head;
    this.#inLine(async () => {
      const parts = await run.outlet.parts(head.parts);
      const bytes = reserve(run, parts);
      if (!position.append) this.#streams.set(artifactId, { name, digest: new Digest() });
      this.#streams.get(artifactId)?.digest.add(parts);
      const note = position.lastChunk ? this.#delivered([artifactId]) : undefined;
      return (draft) => {
        if (draft.task.waits[key]?.settledAt !== undefined) return;
        addChunk(draft, { ...position, artifact: { ...head, parts } }, bytes);
        note?.(draft);
      };
    });
  }

  /** Resolves when the turn has an open wait, or has the task's end in its `onRecord`. */
  async until(play: () => Promise<TurnEnding>): Promise<void> {
    const { signal, env } = this.#operation.run;
    signal.addEventListener("abort", () => this.#over || this.#cut(signal.reason));
    const cut = new Promise<undefined>((resolve) => this.signal.addEventListener("abort", () => resolve(undefined)));
    let ending: TurnEnding | undefined;
    try {
      ending = await Promise.race([cut, play().then((said) => readEnding(said, env.limits))]);
    } finally {
      this.#over = true;
      this.#unwatch?.();
      await this.#line;
    }
    if (this.#failure) throw this.#failure.error;
    if (ending) await this.#end(ending);
  }

  async #end(given: TurnEnding): Promise<void> {
    const { run, key } = this.#operation;
    const stays = isDeepStrictEqual(given, this.#pause);
    const ending = stays ? given : await this.#scanned(given);
    const ends = isTerminal(ending.state);
    // An artifact needs no `lastChunk` to be whole, unless the work has broken off.
    const whole = !ends || ending.state === "TASK_STATE_COMPLETED";
    const note = this.#delivered(whole ? [...this.#streams.keys()] : []);
    const closeArtifacts = (draft: Draft): void => {
      if (whole) for (const id of Object.keys(draft.task.openArtifacts)) draft.closeArtifact(id);
      note(draft);
    };
    if (!ends || this.#unwatch) {
      await run.write((draft) => {
        if (!(stays || goOn(draft, key)) || ends) return;
        closeArtifacts(draft);
        if (!stays) pause(draft, key, ending, this.#inputTimeout);
        endTurn(draft);
      });
    }
    if (this.#operation.openWait) return;
    this.#operation.onRecord = (draft) => {
      closeArtifacts(draft);
      endTurn(draft);
      conclude(draft, ending);
    };
  }

  #inLine(prepare: () => Promise<Transition>): void {
    this.#line = this.#line.then(async () => {
      if (this.#failure) return;
      try {
        void this.#operation.run.write(await prepare());
      } catch (error) {
        this.#failure = { error };
        this.#cut(error);
        this.#stopPlayer();
      }
    });
  }

  /** In the run's scope, because the signal's listeners are the agent's code. */
  #cut(reason: unknown): void {
    this.#over = true;
    inScope({ culprit: this.#operation.run }, () => this.#abort.abort(reason));
  }

  async #scanned<Given extends TurnStatus>(status: Given): Promise<Given> {
    if (!status.message) return status;
    const parts = await this.#operation.run.outlet.parts(status.message.parts);
    return { ...status, message: { ...status.message, parts } };
  }

  /** Ends these streams, for the log and the metrics. */
  #delivered(ids: string[]): (draft: Draft) => void {
    const facts = ids.flatMap((artifactId) => {
      const stream = this.#streams.get(artifactId);
      this.#streams.delete(artifactId);
      return stream ? { kind: "delivered" as const, artifactId, name: stream.name, ...stream.digest.end() } : [];
    });
    return (draft) => void draft.facts.push(...facts);
  }

  /** An answer to the pause, or its deadline, ends the turn under the player. */
  #watch(): void {
    if (this.#unwatch) return;
    const { run, key } = this.#operation;
    this.#unwatch = run.env.ledger.store.watch(run.task.id, ({ task }) => {
      if (task.waits[key]?.settledAt === undefined) return;
      this.#cut(new ErrandError("ENDED", "An answer or its deadline has ended the turn."));
    });
  }
}
