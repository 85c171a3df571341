/** What remains of an erased task or direct reply. This is part of the stored format. */
import type { Question } from "../engine/records/wait.ts";
import type { TaskState } from "../protocol/types.ts";

/** It must contain nothing that a caller or an agent's code chose, such as a context id or a question's name. */
export interface ErasedRecord {
  id: string;
  agent: string;
  tenant: string;
  createdAt: number;
  answers: { at: number; kind: Question["kind"]; approved?: boolean; declined?: true }[];
  /** Absent for a direct reply. */
  ended?: { at: number; state: TaskState };
  erasedAt: number;
  /** The operator's name, and whether it is from the identity provider. */
  operator?: string;
  verified?: true;
}
