import type { Agent } from "../runtime/agent.ts";
import { calculator } from "./calculator.ts";
import { logistics } from "./logistics.ts";

/** The first is at the root. */
export const DEMO_AGENTS: readonly Agent[] = [calculator, logistics];

/** It is in the docs, so it guards nothing beyond this machine. */
export const DEMO_TOKEN = "errand-local-demo-token-0123456789";
