import type { ReactNode } from "react";
import type { AuditEntryView } from "../../../src/operator/audit-views.ts";
import { formatTime } from "../../components/format.ts";
import { nameOf } from "../format.ts";

/** Who has seen the start of a task's input in the list. It is one line, because that is everyone with an open console. */
export function PreviewReaders({ of }: { of: AuditEntryView[] }): ReactNode {
  const readers = of.flatMap((entry) =>
    entry.event === "content-read" ? `${nameOf(entry.by)}, first at ${formatTime(entry.at)}` : [],
  );
  return readers.length > 0 && <small>A list has shown the start of its input to {readers.join("; ")}.</small>;
}
