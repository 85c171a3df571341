import type { TaskState, TaskStatus } from "./types.ts";

/** In the order of their protobuf numbers, which start at 1. */
export const TASK_STATES = [
  "TASK_STATE_SUBMITTED",
  "TASK_STATE_WORKING",
  "TASK_STATE_COMPLETED",
  "TASK_STATE_FAILED",
  "TASK_STATE_CANCELED",
  "TASK_STATE_INPUT_REQUIRED",
  "TASK_STATE_REJECTED",
  "TASK_STATE_AUTH_REQUIRED",
] as const satisfies readonly TaskState[];

export function isTerminal(state: TaskState): boolean {
  return (
    state === "TASK_STATE_COMPLETED" ||
    state === "TASK_STATE_FAILED" ||
    state === "TASK_STATE_CANCELED" ||
    state === "TASK_STATE_REJECTED"
  );
}

/** Whether the task is waiting for its caller. */
export function isInterrupted(state: TaskState): boolean {
  return state === "TASK_STATE_INPUT_REQUIRED" || state === "TASK_STATE_AUTH_REQUIRED";
}

/** The short name of a state, such as `input-required`. It is shown to users, and 0.3 uses it on the wire. */
export function stateName(state: TaskState): string {
  return state.slice("TASK_STATE_".length).toLowerCase().replace("_", "-");
}

/** Whether the task is held: it stays `working` until an operator acts on it, or on a task that it waits for. */
export function isHeld({ state, message }: TaskStatus): boolean {
  return state === "TASK_STATE_WORKING" && message?.metadata?.held === true;
}
