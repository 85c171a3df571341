import type { AgentCard } from "../../protocol/card-types.ts";
import { A2AError, invalidOptions } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { isTerminal } from "../../protocol/states.ts";
import { statusOf } from "../../protocol/stream-order.ts";
import type { SendMessageRequest, StreamResponse } from "../../protocol/types.ts";
import type { Channel } from "../channel.ts";
import type { SendSettings } from "../settings.ts";
import { AbortScope, sleep } from "../timing.ts";
import { type PushSource, type PushWatch, WATCH } from "./push-source.ts";

/**
 * Waits for push notifications while a task is followed. A notification only triggers a read of the task, so one that
 * is lost, late, repeated or empty cannot make the result wrong.
 */
export class PushWaiter {
  readonly #watch: PushWatch;
  /** The send may be a retry. An agent that recognises a retry ignores its push config. */
  readonly #mayRepeat: boolean;
  readonly #signal: AbortSignal;
  #registered = false;
  #notified = false;
  #endNotified = false;
  #waiting: AbortScope | undefined;

  /** Stops listening to the receiver when `signal` aborts. */
  constructor(source: PushSource, card: AgentCard, { poll, pushConfig, messageId }: SendSettings, signal: AbortSignal) {
    if (poll || pushConfig) {
      throw invalidOptions(`push cannot go with ${poll ? "poll" : "pushConfig"}. Leave one out.`);
    }
    if (!card.capabilities.pushNotifications) {
      const message = `The card of ${quote(card.name)} does not offer push notifications. Follow the task without push.`;
      throw new A2AError("PUSH_NOTIFICATION_NOT_SUPPORTED", message);
    }
    this.#mayRepeat = messageId !== undefined;
    this.#watch = source[WATCH](card, (event) => this.#onNotification(event));
    this.#signal = signal;
    signal.addEventListener("abort", () => this.close());
  }

  expect(taskId: string): void {
    this.#signal.throwIfAborted();
    this.#watch.expect(taskId);
  }

  /** Adds the receiver's push config to the request, so that even the first notification arrives. */
  attachTo(request: SendMessageRequest): SendMessageRequest {
    this.#registered ||= !this.#mayRepeat;
    return { ...request, configuration: { ...request.configuration, taskPushNotificationConfig: this.#watch.config } };
  }

  /** Registers the receiver with the agent, unless a send has done so. Resolves to whether it registered. */
  async register(channel: Channel, taskId: string): Promise<boolean> {
    if (this.#registered) return false;
    await channel.call("CreateTaskPushNotificationConfig", { ...this.#watch.config, taskId }, this.#signal);
    this.#registered = true;
    return true;
  }

  /**
   * Resolves when the task should be read again. `shortWaitMs` applies once a notification has reported the end,
   * because the agent's store may lag behind its notifications.
   */
  async wait(shortWaitMs: number): Promise<void> {
    if (!this.#notified) {
      const { pollInterval } = this.#watch;
      this.#waiting = new AbortScope(this.#signal);
      const ms = this.#endNotified ? Math.min(shortWaitMs, pollInterval) : pollInterval;
      await sleep(ms, this.#waiting.signal).catch(() => this.#signal.throwIfAborted());
      this.#waiting.release();
    }
    this.#notified = false;
  }

  close(): void {
    this.#watch.close();
  }

  #onNotification(event: StreamResponse): void {
    const status = statusOf(event);
    this.#endNotified ||= status !== undefined && isTerminal(status.state);
    this.#notified = true;
    this.#waiting?.abort();
  }
}
