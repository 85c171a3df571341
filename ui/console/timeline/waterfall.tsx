import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useId, useRef } from "react";
import { useWidth } from "../../components/width.ts";
import { duration, exactTime } from "../format.ts";
import { Axis, type Interval } from "./axis.ts";
import { RowLabel } from "./row-label.tsx";
import type { Bar, Row } from "./rows.ts";

const ROW_HEIGHT = 30;
const HEADER_HEIGHT = 30;
const MIN_BAR_WIDTH = 3;
const STEPS = new Map([
  ["ArrowDown", 1],
  ["ArrowUp", -1],
  ["PageDown", 10],
  ["PageUp", -10],
  ["End", Infinity],
  ["Home", -Infinity],
]);
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

interface WaterfallProps {
  rows: Row[];
  whole: Interval;
  folds: Interval[];
  /** The task whose screen this is. */
  focus: string;
  selected: string | undefined;
  onSelect(key: string | undefined): void;
  onChoose(task: string, isOpen: boolean): void;
}

/** A virtualized tree: only the visible rows are rendered. */
export function Waterfall({ rows, whole, folds, focus, selected, onSelect, onChoose }: WaterfallProps): ReactNode {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const track = useRef<HTMLDivElement>(null);
  const axis = new Axis(whole, folds, useWidth(track));
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 12,
    scrollMargin: HEADER_HEIGHT,
    scrollPaddingStart: HEADER_HEIGHT,
  });
  const place = rows.findIndex(({ key }) => key === selected);
  const isFocus = (row: Row): boolean => row.kind === "task" && row.node.task?.id === focus;
  const showFocus = useEffectEvent(() => {
    const index = rows.findIndex(isFocus);
    if (index > 8) virtual.scrollToIndex(index, { align: "start" });
  });
  useEffect(() => showFocus(), []);

  const choose = (row: Row | undefined, isOpen: boolean): void => {
    if (row?.kind === "task" && row.node.task) onChoose(row.node.task.id, isOpen);
  };
  const select = (index: number): void => {
    onSelect(rows[index]?.key);
    virtual.scrollToIndex(index);
    requestAnimationFrame(() => document.getElementById(`${id}-${index}`)?.scrollIntoView({ block: "nearest" }));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const { key, altKey, metaKey } = event;
    const [row, step] = [rows[place], STEPS.get(key)];
    if (altKey || metaKey) return;
    if (step !== undefined) select(Math.min(rows.length - 1, Math.max(0, place + step)));
    else if (key === "Escape") onSelect(undefined);
    else if (key === "ArrowRight") choose(row, true);
    else if (key !== "ArrowLeft" || !row) return;
    else if (row.kind === "task" && row.isOpen) choose(row, false);
    else if (row.depth > 0) select(rows.findLastIndex(({ depth }, index) => index < place && depth < row.depth));
    event.preventDefault();
  };

  const items = virtual.getVirtualItems();
  const ticks = axis.ticks();
  const folded = axis.sections.filter(({ isFolded }) => isFolded);
  return (
    <div
      ref={scroller}
      className="waterfall"
      role="tree"
      aria-label="Timeline"
      aria-activedescendant={items.some(({ index }) => index === place) ? `${id}-${place}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div className="lane ruler" aria-hidden>
        <div className="track" ref={track}>
          {ticks.map(({ x, time, after }) => (
            <span
              key={time}
              className={after === 0 ? "tick first" : "tick"}
              style={{ left: x }}
              title={exactTime(time)}
            >
              {after === 0 ? CLOCK.format(time) : `+${duration(after)}`}
            </span>
          ))}
          {folded.map(({ start, end, left, width }) => (
            <span key={start} className="fold" style={{ left, width }} title={`${duration(end - start)}, compressed`}>
              {width >= 36 && <span>{duration(end - start, width >= 70 && end - start >= 60_000 ? 2 : 1)}</span>}
            </span>
          ))}
        </div>
      </div>
      <div className="lanes" style={{ height: virtual.getTotalSize() }}>
        <div className="lane grid" aria-hidden>
          <div className="track">
            {ticks.map(({ x, time }) => (
              <span key={time} className="tick" style={{ left: x }} />
            ))}
            {folded.map(({ start, left, width }) => (
              <span key={start} className="fold" style={{ left, width }} />
            ))}
          </div>
        </div>
        {items.map(({ index, start }) => {
          const row = rows[index] as Row;
          const isMoment = row.kind === "activity" && row.bars[0]?.shape === "mark";
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree handles the keys
            <div
              key={row.key}
              id={`${id}-${index}`}
              className={row.kind === "task" ? "lane task" : "lane"}
              role="treeitem"
              aria-level={row.depth + 1}
              aria-selected={index === place}
              aria-expanded={row.kind === "task" ? row.isOpen : undefined}
              aria-current={(isFocus(row) && index > 0) || undefined}
              style={{ top: start - HEADER_HEIGHT, height: ROW_HEIGHT }}
              onClick={() => onSelect(index === place ? undefined : row.key)}
            >
              <RowLabel row={row} onChoose={(isOpen) => choose(row, isOpen)} />
              <div className="track">
                <Bars bars={row.bars} axis={axis} whole={whole} />
              </div>
              <span className="took">{!isMoment && duration(row.end - row.start)}</span>
            </div>
          );
        })}
      </div>
    </div>
  );
}

/** Draws only one of several identical bars, such as those of a thousand retries. */
function Bars({ bars, axis, whole }: { bars: Bar[]; axis: Axis; whole: Interval }): ReactNode {
  const drawn = new Map<string, ReactNode>();
  for (const { start, end, shape, paint, isOpen } of bars) {
    if (end < whole.start || start > whole.end) continue;
    const left = Math.round(axis.x(start));
    const width = shape === "mark" ? undefined : Math.max(MIN_BAR_WIDTH, Math.round(axis.x(end)) - left);
    const key = `${shape} ${paint} ${left} ${width}`;
    drawn.set(
      key,
      <span key={key} className={isOpen ? `${shape} open` : shape} data-paint={paint} style={{ left, width }} />,
    );
  }
  return [...drawn.values()];
}
