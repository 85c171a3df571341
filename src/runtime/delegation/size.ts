/** How much of a child its parent will hold. */
import { ErrandError } from "../../protocol/errors.ts";
import { describeLimit } from "../../protocol/limits.ts";
import type { StreamResponse, Task } from "../../protocol/types.ts";
import type { Environment } from "../environment.ts";
import { bytesOf } from "../recordable.ts";

export function tooMuch(
  { limits }: Environment,
  limit: "delegateResultBytes" | "artifactBytes" | "requestBytes",
): ErrandError {
  return new ErrandError("LIMIT_EXCEEDED", `it is over ${describeLimit(limits, limit)}.`);
}

/**
 * A stream has no end to its length, where a single response has. Chunks join and replace each other, so it is their
 * fold that is weighed, each time that a quarter of the limit has come in.
 */
export class Scale {
  readonly #limit: number;
  #unweighed = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  isOver({ artifactUpdate }: StreamResponse, fold: { readonly task: Task | undefined }): boolean {
    if (artifactUpdate) this.#unweighed += bytesOf(artifactUpdate.artifact);
    if (this.#unweighed < this.#limit / 4) return false;
    this.#unweighed = 0;
    return bytesOf(fold.task?.artifacts ?? []) > this.#limit;
  }
}
