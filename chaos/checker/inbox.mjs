/** The rules on events and corrections: what their senders were told is held against what the agent's code was given. */
import { isDeepStrictEqual } from "node:util";
import { CANCELED, COMPLETED, groupBy, statusOf } from "./tasks.mjs";

const GONE = 410;

/** What the code was given at each of its reads, in order. Every replay notes it again. */
function readsOf({ effects }, what) {
  const places = [
    ...groupBy(
      effects.filter((note) => note.what === what),
      ({ place }) => place,
    ).values(),
  ];
  const changed = places.filter((notes) => notes.some(({ got }) => !isDeepStrictEqual(got, notes[0].got)));
  return {
    reads: places.map(([{ got }]) => got),
    changes: changed.map(([{ place }]) => `read ${place} of its ${what} changed on a replay`),
  };
}

export function* lostEvents(line, { posts }) {
  const { reads, changes } = readsOf(line, "events");
  yield* changes;
  const own = posts.filter(({ message }) => message === line.message);
  for (const { number, status } of own)
    if (status !== 200 && !(status === GONE && line.state === CANCELED))
      yield `event ${number} got the status ${status}`;
  for (const { message } of reads) if (message !== line.message) yield `it read an event for ${message}`;

  const read = reads.map(({ number }) => number);
  const acknowledged = [...new Set(own.filter(({ status }) => status === 200).map(({ number }) => number))];
  if (!isDeepStrictEqual(read, line.state === COMPLETED ? acknowledged : acknowledged.slice(0, read.length)))
    yield `it read the events [${read}], and [${acknowledged}] were acknowledged`;
  const urls = new Set(line.effects.filter(({ what }) => what === "subscribed").map(({ url }) => url));
  if (urls.size > 1) yield `it gave out ${urls.size} URLs for one event`;
}

/** A failed task reports its unread ones too, but its successor inherits them. So the last task's report counts. */
export function* lostCorrections(line, { acks }) {
  const { reads, changes } = readsOf(line, "corrections");
  yield* changes;
  const { log, journal } = line.tasks.at(-1);
  // A cancel may come between the record of a read and the code's note of it.
  const recorded = journal.filter(({ key }) => key.startsWith("messages")).flatMap(({ value }) => value);
  const read = line.state === CANCELED ? recorded.map(({ messageId }) => messageId) : reads.flat();
  const unread = statusOf(log.at(-1)?.update ?? {})?.message?.metadata?.unreadMessageIds ?? [];
  const acknowledged = acks
    .filter(({ kind, task }) => kind === "correction" && line.tasks.some(({ id }) => id === task))
    .map(({ message }) => message);
  if (!isDeepStrictEqual([...read, ...unread], acknowledged))
    yield `it read the corrections [${read}] and reported [${unread}], and [${acknowledged}] were acknowledged`;
}
