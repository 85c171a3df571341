import type { Agent } from "../agent/definition.ts";
import { calculator } from "./calculator.ts";
import { logistics } from "./logistics.ts";
import { research } from "./research/research.ts";
import { retrieval } from "./research/retrieval.ts";
import { review } from "./research/review.ts";
import { summary } from "./research/summary.ts";
import { support } from "./support.ts";

/** The first agent is served at the root. */
export const DEMO_AGENTS: readonly Agent[] = [calculator, logistics, support, research, retrieval, summary, review];

export { DEMO_TOKEN } from "../server/auth/demo-token.ts";
