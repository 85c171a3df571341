import { ErrandError } from "../../src/protocol/errors.ts";
import type { Message } from "../../src/protocol/types.ts";
import type { Agent } from "./agent.ts";

/** What became of a correction. */
export interface Delivery {
  /** "unconfirmed" may have arrived. "resent" has since been sent as a new message. */
  state: "sending" | "stored" | "refused" | "unconfirmed" | "resent";
  problem?: string;
}

/** A correction has a request of its own, so the task's stream stays open. */
export async function deliver(agent: Agent, message: Message): Promise<Delivery> {
  try {
    await agent.reply("SendMessage", { message, configuration: { returnImmediately: true, historyLength: 0 } });
    return { state: "stored" };
  } catch (error) {
    const unsure =
      error instanceof ErrandError && ["NO_ANSWER", "UNAVAILABLE", "INVALID_AGENT_RESPONSE"].includes(error.code);
    return { state: unsure ? "unconfirmed" : "refused", problem: (error as Error).message };
  }
}
