import { type AgentExecutor, DefaultExecutionEventBus, type ExecutionEventBus } from "@a2a-js/sdk/server";
import type { Turn, TurnEnding, Turns } from "../../index.ts";
import { requestContextOf } from "./context.ts";
import { readEvent } from "./events.ts";
import type { Executor } from "./options.ts";
import { TurnReader } from "./turn-reader.ts";

export class ExecutorAdapter implements Turns {
  readonly #executor: AgentExecutor;
  /** The event bus of each task whose `execute` is running. */
  readonly #buses = new Map<string, ExecutionEventBus>();
  /** The buses of executors that were told to stop. These may still publish events, which causes no warning. */
  readonly #stopped = new WeakSet<ExecutionEventBus>();

  constructor(executor: Executor) {
    this.#executor = executor as AgentExecutor;
  }

  /**
   * Calls the executor. Like the SDK's server, resolves at the event that ends the turn, even if `execute` has not
   * returned.
   */
  play(turn: Turn): Promise<TurnEnding> {
    return new Promise((resolve, reject) => {
      if (turn.signal.aborted) return;
      const bus = new DefaultExecutionEventBus();
      const reader = new TurnReader(turn);
      let ended = false;
      let warned = false;
      const isOver = (): boolean => ended || turn.signal.aborted;
      const step = (read: () => TurnEnding | undefined, fail: (error: unknown) => void): void => {
        if (isOver()) return;
        ended = true;
        try {
          const ending = read();
          if (ending) resolve(ending);
          else ended = false;
        } catch (error) {
          fail(error);
        }
      };
      const finish = (): void => step(() => reader.finish(), reject);
      // Fails the turn and stops the executor, whose `execute` is still running.
      const failAndStop = (error: unknown): void => {
        reject(error);
        this.stop(turn.taskId).catch((thrown: unknown) =>
          turn.warn("The executor threw when it was told to stop", thrown),
        );
      };

      bus.on("finished", finish);
      bus.on("event", (event) => {
        if (isOver() && !warned && !this.#stopped.has(bus)) {
          warned = true;
          turn.warn("The executor published an event after its turn had ended. It and any later ones are dropped");
        }
        step(() => reader.take(readEvent(event, turn.taskId)), failAndStop);
      });
      this.#execute(turn, bus).then(finish, (error: unknown) => {
        if (!isOver()) reject(error);
        else if (!this.#stopped.has(bus)) turn.warn("The executor threw after its turn had ended", error);
        ended = true;
      });
    });
  }

  /** The task has ended already, so what `cancelTask` publishes changes nothing. */
  async stop(taskId: string): Promise<void> {
    const bus = this.#buses.get(taskId) ?? new DefaultExecutionEventBus();
    this.#stopped.add(bus);
    await this.#executor.cancelTask(taskId, bus);
  }

  async #execute(turn: Turn, bus: ExecutionEventBus): Promise<void> {
    const { taskId } = turn;
    this.#buses.set(taskId, bus);
    try {
      await this.#executor.execute(requestContextOf(turn), bus);
    } finally {
      if (this.#buses.get(taskId) === bus) this.#buses.delete(taskId);
    }
  }
}
