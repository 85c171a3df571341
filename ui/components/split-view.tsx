import { type CSSProperties, type KeyboardEvent, type PointerEvent, type ReactNode, useRef } from "react";

const [MIN_SHARE, MAX_SHARE] = [15, 85];
const STEPS: Record<string, number> = { ArrowLeft: -5, ArrowUp: -5, ArrowRight: 5, ArrowDown: 5, Home: -100, End: 100 };

interface SplitViewProps {
  label: string;
  stacked: boolean;
  /** The first child's share of the room, in percent. */
  share: number;
  onShare(share: number): void;
  children: [ReactNode, ReactNode];
}

/** Two panes, with a border that moves by dragging and by the arrow keys. A double click centres it. */
export function SplitView({ label, stacked, share, onShare, children: [first, second] }: SplitViewProps): ReactNode {
  const view = useRef<HTMLDivElement>(null);
  const moveTo = (wanted: number): void => onShare(Math.round(Math.min(MAX_SHARE, Math.max(MIN_SHARE, wanted))));
  const drag = ({ currentTarget, pointerId, clientX, clientY }: PointerEvent): void => {
    if (!view.current || !currentTarget.hasPointerCapture(pointerId)) return;
    const { left, top, width, height } = view.current.getBoundingClientRect();
    moveTo(100 * (stacked ? (clientY - top) / height : (clientX - left) / width));
  };
  const step = (event: KeyboardEvent): void => {
    const by = STEPS[event.key];
    if (by === undefined) return;
    event.preventDefault();
    moveTo(share + by);
  };
  return (
    <div
      ref={view}
      className={stacked ? "split-view stacked" : "split-view"}
      style={{ "--share": `${share}%` } as CSSProperties}
    >
      {first}
      <hr
        className="splitter"
        tabIndex={0}
        aria-label={label}
        aria-orientation={stacked ? "horizontal" : "vertical"}
        aria-valuemin={MIN_SHARE}
        aria-valuemax={MAX_SHARE}
        aria-valuenow={share}
        onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
        onPointerMove={drag}
        onDoubleClick={() => moveTo(50)}
        onKeyDown={step}
      />
      {second}
    </div>
  );
}
