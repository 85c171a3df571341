import { type ReactNode, useEffect, useRef, useState } from "react";
import Plot from "uplot";
import type { Statistics } from "../../../src/operator/statistics-views.ts";
import { count } from "../../components/format.ts";
import { useWidth } from "../../components/width.ts";
import { duration } from "../format.ts";
import { Key } from "../pieces.tsx";
import { OUTCOMES, sum, totalOf } from "./outcomes.tsx";

const HEIGHT = 200;
const FONT = '11px "Inter Variable", system-ui, sans-serif';
const WHOLE_NUMBERS = Array.from({ length: 10 }, (_, power) => [1, 2, 5].map((digit) => digit * 10 ** power)).flat();
const HOUR = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** A canvas cannot use CSS custom properties, so resolve the colour through the element. */
function colourIn(element: HTMLElement, property: string): () => string {
  return () => {
    element.style.color = `var(${property})`;
    return getComputedStyle(element).color;
  };
}

function optionsFor(element: HTMLElement, stepMs: number, onPoint: (index: number | undefined) => void): Plot.Options {
  const axis = { font: FONT, stroke: colourIn(element, "--muted"), ticks: { show: false } };
  const label = (time: number, step: number): string =>
    (step >= 86_400_000 || new Date(time).toTimeString().startsWith("00:00") ? DAY : HOUR).format(time);
  return {
    width: element.clientWidth,
    height: HEIGHT,
    ms: 1,
    padding: [8, 26, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    scales: {
      x: { range: (_, min, max) => [min - stepMs / 2, max + stepMs / 2] },
      y: { range: (_, __, max) => [0, Math.max(1, max) * 1.05] },
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: 80,
        grid: { show: false },
        values: (_, all, __, ___, step) => all.map((one) => label(one, step)),
      },
      { ...axis, size: 44, incrs: WHOLE_NUMBERS, grid: { stroke: colourIn(element, "--line"), width: 1 } },
    ],
    // Stack the bars by drawing the tallest first, and each shorter one over it.
    series: [
      {},
      ...OUTCOMES.toReversed().map(({ paint }) => ({
        fill: colourIn(element, `--paint-${paint}`),
        width: 0,
        points: { show: false },
        paths: Plot.paths.bars?.({ size: [0.8, 40] }),
      })),
    ],
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? undefined)] },
  };
}

function stacked({ buckets, stepMs }: Statistics): Plot.AlignedData {
  const heights = OUTCOMES.map((_, level) =>
    buckets.map(({ ended }) => sum(OUTCOMES.slice(0, level + 1).map(({ state }) => ended[state])) || null),
  );
  return [buckets.map(({ start }) => Date.parse(start) + stepMs / 2), ...heights.reverse()];
}

export function Throughput({ statistics }: { statistics: Statistics }): ReactNode {
  const { buckets, stepMs } = statistics;
  const element = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<Plot>();
  const [pointed, setPointed] = useState<number>();
  const width = useWidth(element);
  useEffect(() => {
    if (!element.current) return;
    const made = new Plot(optionsFor(element.current, stepMs, setPointed), undefined, element.current);
    const repaint = (): void => made.redraw(true, true);
    const [system, chosen] = [matchMedia("(prefers-color-scheme: dark)"), new MutationObserver(repaint)];
    system.addEventListener("change", repaint);
    chosen.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    setPlot(made);
    return () => {
      system.removeEventListener("change", repaint);
      chosen.disconnect();
      made.destroy();
    };
  }, [stepMs]);
  useEffect(() => plot?.setData(stacked(statistics)), [plot, statistics]);
  useEffect(() => plot?.setSize({ width, height: HEIGHT }), [plot, width]);

  const bucket = buckets[pointed ?? -1];
  const peak = Math.max(0, ...buckets.map(({ ended }) => totalOf(ended)));
  const from = bucket && Date.parse(bucket.start);
  return (
    <>
      <div
        ref={element}
        className="plot"
        role="img"
        aria-label={`Tasks that ended in each ${duration(stepMs)}. The most was ${count(peak, "task")}.`}
      />
      <div className="keys">
        {OUTCOMES.map(({ state, label, paint }) => (
          <Key key={state} paint={paint}>
            {label}{" "}
            <strong>{sum((bucket ? [bucket] : buckets).map(({ ended }) => ended[state])).toLocaleString("en")}</strong>
          </Key>
        ))}
        {from && (
          <span>
            in the {duration(stepMs)} from {DAY.format(from)}, {HOUR.format(from)}
          </span>
        )}
      </div>
    </>
  );
}
