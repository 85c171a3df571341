import { toParts } from "../../protocol/content.ts";
import { Rejected } from "../../protocol/errors.ts";
import { isTerminal } from "../../protocol/states.ts";
import { describeError } from "../../telemetry/log.ts";
import { toMessageParts, toRecordable } from "../recordable.ts";
import type { Operation } from "../run/operation.ts";
import { reserve } from "../run/operations/artifact.ts";
import { Digest } from "../run/operations/digest.ts";
import type { Draft, Transition } from "../state/draft.ts";
import { addChunk, conclude, endTurn, goOn, pause, progress } from "../state/turns.ts";
import { showQuestions } from "../state/waits.ts";
import type { Chunk, Ending, Status } from "./player.ts";

/** Checks what a player says in one turn, and writes it in order. The player never waits for the disk. */
export class TurnWriter {
  readonly #operation: Operation;
  readonly #inputTimeout: number;
  readonly #stopPlayer: () => void;
  /** Of the artifacts that this turn has begun and not ended. */
  readonly #streams = new Map<string, { name?: string; digest: Digest }>();
  /** The checks, one after the other, as `scan` may be slow. */
  #line: Promise<void> = Promise.resolve();
  #failure: { error: unknown } | undefined;
  /** The pause in which the player goes on running. */
  #pause: Status | undefined;
  #unwatch: (() => void) | undefined;
  #over = false;
  #cut = (): void => {};
  readonly #wasCut = new Promise<undefined>((resolve) => {
    this.#cut = () => resolve(undefined);
  });

  constructor(operation: Operation, inputTimeout: number, stopPlayer: () => void) {
    this.#operation = operation;
    this.#inputTimeout = inputTimeout;
    this.#stopPlayer = stopPlayer;
  }

  get over(): boolean {
    return this.#over || this.#operation.run.stopped;
  }

  report(given: Status): void {
    if (this.over) return;
    const { run, key } = this.#operation;
    this.#pause = given.state === "TASK_STATE_AUTH_REQUIRED" ? given : undefined;
    const pauses = this.#pause !== undefined;
    if (pauses) this.#watch();
    this.#inLine(async () => {
      const status = await this.#checked(given).catch((error: unknown) => {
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

  deliver({ artifact: head, ...position }: Chunk): void {
    if (this.over) return;
    const { run, key } = this.#operation;
    const { artifactId, name } = head;
    this.#inLine(async () => {
      for (const one of [position.metadata, head.metadata]) toRecordable(one, "An artifact's metadata", run.env.limits);
      const parts = await run.outlet.parts(toParts(head.parts, "An artifact", run.env.limits.jsonDepth));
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

  fail(error: unknown): void {
    if (this.over) return;
    this.#inLine(() => Promise.reject(error));
  }

  /** Resolves when the turn has an open wait, or has the task's end in its `onRecord`. */
  async until(played: Promise<Ending>): Promise<void> {
    const { signal } = this.#operation.run;
    signal.addEventListener("abort", this.#cut);
    let ending: Ending | undefined;
    try {
      ending = await Promise.race([played, this.#wasCut]);
    } finally {
      this.#over = true;
      this.#unwatch?.();
      await this.#line;
    }
    if (this.#failure) throw this.#failure.error;
    if (ending) await this.#end(ending);
  }

  async #end(given: Ending): Promise<void> {
    const { run, key } = this.#operation;
    const stays = given === this.#pause;
    const ending = stays ? given : await this.#checked(given);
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
        this.#over = true;
        this.#cut();
        this.#stopPlayer();
      }
    });
  }

  async #checked<Given extends Status>(status: Given): Promise<Given> {
    const { env, outlet } = this.#operation.run;
    for (const one of [status.metadata, status.message?.metadata]) toRecordable(one, "A status's metadata", env.limits);
    if (!status.message) return status;
    const parts = await outlet.parts(toMessageParts(status.message.parts, "A message from the agent", env.limits));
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
      if (task.waits[key]?.settledAt !== undefined) this.#cut();
    });
  }
}
