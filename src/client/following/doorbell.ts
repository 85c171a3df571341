import type { AgentCard } from "../../protocol/card-types.ts";
import { A2AError, ErrandError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { isTerminal } from "../../protocol/states.ts";
import { statusOf } from "../../protocol/stream-order.ts";
import type { SendMessageRequest, StreamResponse } from "../../protocol/types.ts";
import type { Channel } from "../channel.ts";
import type { SendSettings } from "../settings.ts";
import { Limit, sleep } from "../timing.ts";
import { type PushSource, type PushWatch, WATCH } from "./push-source.ts";

/**
 * Following by push. A notification only says when to read the task, so one that is lost, late, repeated or without
 * its content cannot make the result wrong.
 */
export class Doorbell {
  readonly #watch: PushWatch;
  /** An agent that knows a send for a repeat does not look at its config. */
  readonly #mayRepeat: boolean;
  readonly #signal: AbortSignal;
  #registered = false;
  #rung = false;
  #toldOfEnd = false;
  #waiting: Limit | undefined;

  /** It lets go of the receiver when `signal` aborts. */
  constructor(source: PushSource, card: AgentCard, { poll, pushConfig, messageId }: SendSettings, signal: AbortSignal) {
    if (poll || pushConfig) {
      throw new ErrandError("INVALID_OPTIONS", `push cannot go with ${poll ? "poll" : "pushConfig"}. Leave one out.`);
    }
    if (!card.capabilities.pushNotifications) {
      const message = `The card of ${quote(card.name)} does not offer push notifications. Follow the task without push.`;
      throw new A2AError("PUSH_NOTIFICATION_NOT_SUPPORTED", message);
    }
    this.#mayRepeat = messageId !== undefined;
    this.#watch = source[WATCH](card, (event) => this.#ring(event));
    this.#signal = signal;
    signal.addEventListener("abort", () => this.close());
  }

  expect(taskId: string): void {
    this.#signal.throwIfAborted();
    this.#watch.expect(taskId);
  }

  /** The request with the receiver's config, so that not even the first notification is missed. */
  attachTo(request: SendMessageRequest): SendMessageRequest {
    this.#registered ||= !this.#mayRepeat;
    return { ...request, configuration: { ...request.configuration, taskPushNotificationConfig: this.#watch.config } };
  }

  /** Registers the receiver if no send has, and resolves to whether it did. */
  async register(channel: Channel, taskId: string): Promise<boolean> {
    if (this.#registered) return false;
    await channel.call("CreateTaskPushNotificationConfig", { ...this.#watch.config, taskId }, this.#signal);
    this.#registered = true;
    return true;
  }

  /** Resolves when the task is worth reading again. `soon` is for an agent whose store is behind its notifications. */
  async wait(soon: number): Promise<void> {
    if (!this.#rung) {
      const { pollInterval } = this.#watch;
      this.#waiting = new Limit(this.#signal);
      const ms = this.#toldOfEnd ? Math.min(soon, pollInterval) : pollInterval;
      await sleep(ms, this.#waiting.signal).catch(() => this.#signal.throwIfAborted());
      this.#waiting.release();
    }
    this.#rung = false;
  }

  close(): void {
    this.#watch.close();
  }

  #ring(event: StreamResponse): void {
    const status = statusOf(event);
    this.#toldOfEnd ||= status !== undefined && isTerminal(status.state);
    this.#rung = true;
    this.#waiting?.abort();
  }
}
