/** The operator's inbox: open questions, held tasks, dead webhooks and damaged tasks. */

import type { TaskRecord } from "../engine/records/task.ts";
import { actorOf, withoutLink } from "../engine/transitions/audit.ts";
import { deadlineOf, shownQuestions } from "../engine/transitions/open-questions.ts";
import { withLinksHidden } from "../features/credentials/links.ts";
import type { Outbox } from "../features/webhooks/outbox.ts";
import { isPlaceholder } from "../store/placeholder.ts";
import type { Store } from "../store/store.ts";
import { offersFor } from "./offers.ts";
import type { Overview, Place } from "./queries.ts";
import { iso, summaryOf } from "./summaries.ts";
import type { Inbox, QuestionView } from "./views.ts";

export async function readInbox(
  overview: Overview,
  { outbox, store }: { outbox: Outbox; store: Store },
  after: Place | undefined,
  limit: number,
  offsets: { heldOffset?: number; webhookOffset?: number } = {},
): Promise<Inbox> {
  const [{ tasks, total }, held, dead, damaged, totals] = await Promise.all([
    overview.asking(after, limit + 1),
    overview.held(limit, offsets.heldOffset),
    outbox.dead(undefined, limit, offsets.webhookOffset),
    store.db.quarantine.list(limit),
    overview.troubles(),
  ]);
  const last = tasks[limit] && tasks[limit - 1];
  return {
    questions: tasks
      .slice(0, limit)
      .flatMap(questionsOf)
      .sort((a, b) => Date.parse(a.deadline) - Date.parse(b.deadline)),
    waiting: total,
    totals,
    cursor: last && `${last.answerBy}_${last.id}`,
    // A placeholder is among the damaged.
    held: held.filter((task) => !isPlaceholder(task)).map((task) => ({ ...summaryOf(task), ...offersFor(task) })),
    deadWebhooks: dead.map(({ taskId, id, destination, pending, error = "", deadAt = 0 }) => ({
      taskId,
      id,
      destination,
      pending,
      error,
      since: iso(deadAt),
    })),
    damaged: damaged.map((one) => ({ ...one, foundAt: iso(one.foundAt) })),
  };
}

export function questionsOf(task: TaskRecord): QuestionView[] {
  return (task.held === undefined ? shownQuestions(task) : []).map((question) => {
    const { id, kind, scope, stored, child } = question;
    const { name, schema, queue } = child ? stored.about : stored;
    const parts = child ? withoutLink(kind, stored.parts) : [...(stored.preface ?? []), ...stored.parts];
    return {
      taskId: task.id,
      agent: task.agent,
      caller: actorOf(task.caller),
      id,
      kind,
      name,
      parts: withLinksHidden(parts),
      schema,
      queue,
      scope,
      from: child && stored.from,
      askedAt: iso(stored.shownAt ?? 0),
      deadline: iso(deadlineOf(task, question)),
    };
  });
}
