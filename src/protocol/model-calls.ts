/** What a model integration tells the operator about one attempt of a model call. */
import type { Cost } from "./delegation.ts";

/** The integration sets this key on the attempt. The engine adds its value to the audit log when the attempt ends. */
export const MODEL_CALL: unique symbol = Symbol("model call");

/** The step in which a LangGraph graph runs its nodes. Its state is in checkpoints, and not in the journal. */
export const GRAPH_STEP = "run graph";

export interface ModelCall {
  provider: string;
  model: string;
  /** Those since the model's last answer, each cut to a bounded length. Earlier calls have the others. */
  messages?: { role: string; content: string }[];
  earlierMessages?: number;
  /** The beginning of the answer's text. */
  text?: string;
  finishReason?: string;
  /** As the provider counted them. `input` includes `cachedInput`. */
  tokens?: { input?: number; cachedInput?: number; output?: number };
  /** What was charged, by unit. It is an estimate if there are no `tokens`. */
  cost?: Cost;
}

export interface WithModelCall {
  [MODEL_CALL]?: ModelCall;
}
