import type { Feature } from "../../engine/feature.ts";
import type { Transaction } from "../../engine/transaction.ts";
import { ADD_REF } from "../../store/files/file-rows.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { deliverFile } from "./file-operation.ts";
import { referredIds } from "./references.ts";

/** Adds `task.file`, and keeps each file for as long as a task that names it. */
export function storedFiles({ files }: FeatureEnvironment): Feature {
  return {
    operations: (tools) => ({
      file: (name, source, options) => deliverFile(files, tools, name, source, options),
    }),
    beforeCommit: addRefs,
  };
}

/** A ref is written in the commit that names its file. */
function addRefs(tx: Transaction): void {
  const { id } = tx.current;
  const add = (ids: readonly (string | null)[]): void => {
    for (const fileId of ids) if (fileId) tx.write(ADD_REF, id, fileId);
  };
  for (const { update, answer, stashed } of tx.events) {
    add(referredIds(update));
    if (answer) add(referredIds(answer));
    if (stashed) add(stashed);
  }
  for (const { value, error, stashed } of tx.journal) {
    // A child's result is a task, which the journal alone may hold.
    add(referredIds(value ?? error?.details));
    if (stashed) add([stashed]);
  }
}
