/** Sends a conversation's corrections, in order, and knows what became of each. */

import { ErrandError } from "../../src/protocol/errors.ts";
import type { Message } from "../../src/protocol/types.ts";
import type { Agent } from "./agent.ts";

export interface Delivery {
  /** "unconfirmed" may have arrived. "resent" has since been sent as a new message. */
  state: "sending" | "stored" | "refused" | "unconfirmed" | "resent";
  problem?: string;
}

export class Corrections {
  readonly #deliveries = new Map<string, Delivery>();
  readonly #onChange: () => void;
  #sending: Promise<void> = Promise.resolve();

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** One that was not sent from here comes from a task's history, so it is stored. */
  deliveryOf({ messageId }: Message): Delivery {
    return this.#deliveries.get(messageId) ?? { state: "stored" };
  }

  /** It has a request of its own, so the task's stream stays open. */
  send(agent: Agent, message: Message): Promise<void> {
    this.mark(message, { state: "sending" });
    this.#sending = this.#sending.then(async () => {
      try {
        await agent.reply("SendMessage", { message, configuration: { returnImmediately: true, historyLength: 0 } });
        this.mark(message, { state: "stored" });
      } catch (error) {
        const unsure =
          error instanceof ErrandError && ["NO_ANSWER", "UNAVAILABLE", "INVALID_AGENT_RESPONSE"].includes(error.code);
        this.mark(message, { state: unsure ? "unconfirmed" : "refused", problem: (error as Error).message });
      }
    });
    return this.#sending;
  }

  mark({ messageId }: Message, delivery: Delivery): void {
    this.#deliveries.set(messageId, delivery);
    this.#onChange();
  }
}
