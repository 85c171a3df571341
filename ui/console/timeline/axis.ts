/** A time axis that compresses long pauses, so that a day's pause fits next to a step of 20 ms. */

export interface Interval {
  start: number;
  end: number;
}

/** A time range and its pixels. All sections that are not folded share one scale. */
interface Section extends Interval {
  left: number;
  width: number;
  isFolded: boolean;
}

interface Tick {
  x: number;
  /** Milliseconds since the start of its section. */
  after: number;
  time: number;
}

const MIN_FOLD_MS = 1000;
const MAX_FOLDS = 40;
const FOLD_WIDTH = 72;
/** The share of the width that all folds together may take. */
const FOLDS_SHARE = 0.4;
/** Times are whole milliseconds, so a larger scale would show nothing more. */
const MAX_PIXELS_PER_MS = 6;
const MIN_TICK_WIDTH = 76;
const TICK_STEPS_MS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].flatMap((amount) => [amount * 1000, amount * 60_000]),
  ...[1, 2, 3, 6, 12, 24, 48, 168, 720, 8760].map((hours) => hours * 3_600_000),
].sort((a, b) => a - b);

const lengthOf = ({ start, end }: Interval): number => end - start;

/**
 * The idle intervals that are long enough to compress, in time order. An interval is idle if no bar starts or ends in
 * it, and no bar is `busy`.
 */
export function foldsIn(whole: Interval, bars: readonly (Interval & { busy: boolean })[]): Interval[] {
  const taken = bars
    .flatMap(({ start, end, busy }) => (busy ? [{ start, end }] : [start, end].map((at) => ({ start: at, end: at }))))
    .filter(({ start }) => start < whole.end)
    .sort((a, b) => a.start - b.start);
  const idle: Interval[] = [];
  let reached = whole.start;
  for (const { start, end } of [...taken, { start: whole.end, end: whole.end }]) {
    if (start - reached >= MIN_FOLD_MS) idle.push({ start: reached, end: start });
    reached = Math.max(reached, end);
  }
  const longest = idle.sort((a, b) => lengthOf(b) - lengthOf(a)).slice(0, MAX_FOLDS);
  let rest = lengthOf(whole);
  const crowds = longest.map((gap) => {
    rest -= lengthOf(gap);
    return lengthOf(gap) > rest / 2;
  });
  return longest.slice(0, crowds.lastIndexOf(true) + 1).sort((a, b) => a.start - b.start);
}

export class Axis {
  readonly sections: Section[] = [];
  readonly #scale: number;

  constructor(whole: Interval, folds: readonly Interval[], width: number) {
    const rest = Math.max(1, lengthOf(whole) - folds.reduce((sum, fold) => sum + lengthOf(fold), 0));
    const min = Math.min(FOLD_WIDTH * folds.length, width * FOLDS_SHARE);
    const folded = folds.length > 0 ? Math.max(min, width - rest * MAX_PIXELS_PER_MS) : 0;
    this.#scale = (width - folded) / rest;
    let [start, left] = [whole.start, 0];
    const add = (end: number, isFolded: boolean): void => {
      const width = isFolded ? folded / folds.length : (end - start) * this.#scale;
      this.sections.push({ start, end, left, width, isFolded });
      [start, left] = [end, left + width];
    };
    for (const fold of folds) {
      add(fold.start, false);
      add(fold.end, true);
    }
    add(whole.end, false);
  }

  /** The position of a time. A time outside the axis is clamped to its edge. */
  x(time: number): number {
    const section = this.sections.find(({ end }) => time <= end) ?? (this.sections.at(-1) as Section);
    const share = (time - section.start) / (lengthOf(section) || 1);
    return section.left + section.width * Math.min(1, Math.max(0, share));
  }

  /** The ticks that have room for a label. Each section counts from its own start. */
  ticks(): Tick[] {
    const step = TICK_STEPS_MS.find((one) => one * this.#scale >= MIN_TICK_WIDTH) ?? Number.MAX_SAFE_INTEGER;
    return this.sections
      .filter(({ isFolded }) => !isFolded)
      .flatMap(({ start, left, width }) => {
        const length = Math.floor((width - MIN_TICK_WIDTH) / (step * this.#scale)) + 1;
        return Array.from({ length: length || 0 }, (_, index) => index * step).map((after) => ({
          x: left + after * this.#scale,
          after,
          time: start + after,
        }));
      });
  }
}
