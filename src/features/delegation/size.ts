/** Limits the size of a child's result. */

import { bytesOf } from "../../engine/recordable.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { describeLimit } from "../../protocol/limits.ts";
import type { StreamResponse, Task } from "../../protocol/types.ts";
import type { FeatureEnvironment } from "../environment.ts";

export function overLimit(
  { limits }: FeatureEnvironment,
  limit: "delegateResultBytes" | "artifactBytes" | "requestBytes",
): ErrandError {
  return new ErrandError("LIMIT_EXCEEDED", `it is over ${describeLimit(limits, limit)}.`);
}

/**
 * Limits the size of a streamed result. Chunks can replace each other, so it measures the folded artifacts, each time
 * that a quarter of the limit has arrived.
 */
export class SizeGuard {
  readonly #limit: number;
  #uncheckedBytes = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  isOver({ artifactUpdate }: StreamResponse, fold: { readonly task: Task | undefined }): boolean {
    if (artifactUpdate) this.#uncheckedBytes += bytesOf(artifactUpdate.artifact);
    if (this.#uncheckedBytes < this.#limit / 4) return false;
    this.#uncheckedBytes = 0;
    return bytesOf(fold.task?.artifacts ?? []) > this.#limit;
  }
}
