/** The response types of the statistics. Like those of `views.ts`, scripts rely on them. */
import type { Cost } from "../protocol/delegation.ts";
import type { TaskState } from "../protocol/types.ts";

export const RANGES = ["1h", "24h", "7d", "30d"] as const;

/** Statistics of the tasks that ended in a period. */
export interface Statistics {
  range: (typeof RANGES)[number];
  /** The length of a bucket. */
  stepMs: number;
  /** Every bucket of the period, earliest first. */
  buckets: { start: string; ended: Partial<Record<TaskState, number>> }[];
  /** This server's agents, and the `remote` agents that its tasks paid, for which only the cost is known. */
  agents: AgentStatistics[];
  skills: SkillStatistics[];
}

export interface Activity {
  /** What was put to a person, other than approvals. A child in this store counts its own. */
  questions: number;
  approvals: number;
  /** Of the approvals that were not passed on for a child on another server, those with a yes and with a no. */
  approved: number;
  declined: number;
  /** The size of the delivered artifacts, stored files included. */
  artifactBytes: number;
}

/** Summed over the tasks of one skill of an agent. */
export interface SkillStatistics extends Activity {
  agent: string;
  skill: string;
  ended: Partial<Record<TaskState, number>>;
}

export interface AgentStatistics {
  agent: string;
  remote: boolean;
  ended: Partial<Record<TaskState, number>>;
  /** Summed over its tasks. */
  stateMs: Partial<Record<TaskState, number>>;
  /** Excludes the children's costs, so that the sum over agents counts nothing twice. */
  cost: Cost;
}
