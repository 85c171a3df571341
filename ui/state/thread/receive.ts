/** Sends one request of a conversation, and records its response in a round. */
import type { Method, RequestOf } from "../../../src/protocol/methods.ts";
import type { StreamResponse } from "../../../src/protocol/types.ts";
import { pretty } from "../../components/format.ts";
import type { Agent } from "../agent.ts";
import { eventOf } from "../event-fold.ts";
import type { Round } from "./round.ts";

const MAX_BREACHES = 20;
/** Errors that may pass by themselves. */
const TRANSIENT = ["UNAVAILABLE", "RATE_LIMITED"];

/** "unreachable" is worth another try. "notFound" is about the task. */
export type Outcome = "ok" | "refused" | "unreachable" | "notFound";

export interface Request<M extends Method> {
  operation: M;
  params: RequestOf<M>;
  lastEventId?: string;
  signal: AbortSignal;
  onEvent(event: StreamResponse): void;
}

export async function receive<M extends Method>(agent: Agent, round: Round, request: Request<M>): Promise<Outcome> {
  const { operation, params, lastEventId, signal, onEvent } = request;
  let outcome: Outcome = "ok";
  const flag = (breaches: string[]): void => {
    round.breaches = [...new Set([...round.breaches, ...breaches])].slice(0, MAX_BREACHES);
  };
  try {
    for await (const exchangeEvent of agent.open(operation, params, signal, lastEventId)) {
      if ("reply" in exchangeEvent) {
        const { json, text, value, error, breaches, id } = exchangeEvent.reply;
        flag(breaches);
        const event = eventOf(operation, value);
        if (event) {
          round.lastEventId = id;
          const { problem } = round;
          onEvent(event);
          // An error in a stream counts, whatever follows it.
          if (outcome === "refused") round.problem = problem;
        } else if (error) {
          round.problem = `${error.code}: ${error.message}`;
          outcome = TRANSIENT.includes(error.code)
            ? "unreachable"
            : error.code === "TASK_NOT_FOUND"
              ? "notFound"
              : "refused";
        } else round.unread = text ?? pretty(json);
      } else if ("end" in exchangeEvent) {
        const { breaches, failure } = exchangeEvent.end;
        flag(breaches);
        if (failure) [round.problem, outcome] = [failure, "unreachable"];
      }
    }
  } catch (error) {
    round.problem = (error as Error).message;
    outcome = "refused";
  }
  return outcome;
}
