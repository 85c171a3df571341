import { A2AError } from "../../protocol/errors.ts";

/** A file that is over a limit, or is not the one that was declared. Another attempt would fail too. */
export class RefusedFile extends A2AError {
  get isOverLimit(): boolean {
    return this.code !== "INVALID_REQUEST";
  }
}
