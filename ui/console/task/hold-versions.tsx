/** What a held task has recorded, beside what its code now asks, with both inputs. */
import type { ReactNode } from "react";
import type { HeldCall, HoldView } from "../../../src/operator/step-views.ts";
import type { TaskDetail } from "../../../src/operator/views.ts";
import { pretty } from "../../components/format.ts";
import { get, taskPath } from "../operator.ts";
import { usePolled } from "../polling.ts";
import { Versions } from "../versions.tsx";

export function HoldVersions({ of: { task, change, mismatch, timeline } }: { of: TaskDetail }): ReactNode {
  const versions = change ?? mismatch;
  // A release that ends in another hold adds to the timeline.
  const { value, isStale } = usePolled(
    mismatch && `${task.id} ${timeline.length}`,
    (signal) => get<HoldView>(taskPath(task.id, "hold"), signal),
    Infinity,
  );
  if (!versions) return null;
  const { was, now } = (mismatch && !isStale && value) || {};
  return <Versions of={{ was: withContent(versions.was, was), now: withContent(versions.now, now) }} />;
}

function withContent(words: string, call: HeldCall | undefined): string {
  const { input, inputExcerpt, inputLost, content } = call ?? {};
  const shown = input === undefined ? inputExcerpt : pretty(input);
  const more = inputLost ? "Its input is no longer stored." : (shown && `Input: ${shown}`) || content;
  return more ? `${words}\n${more}` : words;
}
