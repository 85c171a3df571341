import { useVirtualizer } from "@tanstack/react-virtual";
import { TriangleAlert } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef } from "react";
import { stringifyExact } from "../../src/protocol/exact-json.ts";
import { stateName } from "../../src/protocol/states.ts";
import type { Part, StreamResponse } from "../../src/protocol/types.ts";
import { elapsed, shorten } from "../components/format.ts";
import type { ReceivedReply } from "../state/exchange.ts";

const ROW_HEIGHT = 28;
const STEPS: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

interface EventListProps {
  /** The array is appended to in place. */
  events: ReceivedReply[];
  selected: number | undefined;
  onSelect(index: number): void;
}

/** A virtualized list. It scrolls with new events until the reader scrolls up. */
export function EventList({ events, selected, onSelect }: EventListProps): ReactNode {
  const list = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  const top = useRef(0);
  const id = useId();
  const count = events.length;
  const rows = useVirtualizer({
    count,
    getScrollElement: () => list.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 12,
  });
  useEffect(() => {
    if (follows.current) list.current?.scrollTo({ top: count * ROW_HEIGHT });
  }, [count]);
  useEffect(() => {
    if (selected === undefined) return;
    follows.current = false;
    rows.scrollToIndex(selected);
  }, [selected, rows]);

  const move = (event: KeyboardEvent): void => {
    const step = STEPS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    onSelect(Math.min(count - 1, Math.max(0, (selected ?? -1) + step)));
  };
  const items = rows.getVirtualItems();
  return (
    <div
      ref={list}
      className="events"
      role="listbox"
      aria-label="Events"
      aria-activedescendant={items.some(({ index }) => index === selected) ? `${id}-${selected}` : undefined}
      tabIndex={0}
      onKeyDown={move}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        const rose = scrollTop < top.current;
        top.current = scrollTop;
        if (scrollHeight - scrollTop - clientHeight < ROW_HEIGHT) follows.current = true;
        else if (rose) follows.current = false;
      }}
    >
      <div style={{ height: rows.getTotalSize() }}>
        {items.map(({ index, start }) => {
          const event = events[index] as ReceivedReply;
          const [kind, summary] = summaryOf(event);
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the list handles the keys
            <div
              key={index}
              id={`${id}-${index}`}
              className={event.resumes ? "event resumes" : "event"}
              role="option"
              tabIndex={-1}
              aria-selected={index === selected}
              aria-posinset={index + 1}
              aria-setsize={count}
              style={{ transform: `translateY(${start}px)` }}
              onClick={() => onSelect(index)}
            >
              <span className="number">{index + 1}</span>
              <span className="kind" data-kind={kind}>
                {kind}
              </span>
              <span className="gist">
                {event.resumes && "(resubscribed) "}
                {summary}
              </span>
              {event.breaches.length > 0 && <TriangleAlert role="img" aria-label="Breaks the rules" />}
              <span className="after">{elapsed(event.after)}</span>
            </div>
          );
        })}
      </div>
    </div>
  );
}

function previewOf(parts: Part[] = []): string {
  const [{ text, data, filename, url } = {}] = parts;
  return shorten(text ?? filename ?? url ?? (data === undefined ? "" : "{data}"), 200);
}

function summaryOf({ value, error, json, text }: ReceivedReply): [kind: string, summary: string] {
  if (error) return ["error", shorten(error.message, 200)];
  const { task, message, statusUpdate, artifactUpdate } = (value ?? {}) as StreamResponse;
  if (task) return ["task", stateName(task.status.state)];
  if (message) return ["message", previewOf(message.parts)];
  if (statusUpdate)
    return ["status", `${stateName(statusUpdate.status.state)} ${previewOf(statusUpdate.status.message?.parts)}`];
  if (!artifactUpdate) return ["unreadable", shorten(text ?? stringifyExact(json), 200)];
  const { artifact, append, lastChunk } = artifactUpdate;
  return [
    "artifact",
    `${append ? "+" : shorten(artifact.name ?? artifact.artifactId, 60)} ${previewOf(artifact.parts)}${lastChunk ? " (last chunk)" : ""}`,
  ];
}
