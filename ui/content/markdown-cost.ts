/** The Markdown parser takes more than linear time on some texts: seconds for 6 kB of nested lists, or a wide table. */
const LONGEST = 20_000;
const MOST_LINES = 600;
const MOST_MARKS = 2000;
const MARK = /[[\]*_~<>`]/g;
const DEEP = /^(?:[ \t]*(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){9}|^[ \t]{65}/;
const WIDE = /^(?:[^|]*\|){21}/;

/** Whether these texts, all together, can be rendered without freezing the page. */
export function isCheap(texts: readonly string[]): boolean {
  if (texts.reduce((sum, { length }) => sum + length, 0) > LONGEST) return false;
  const all = texts.join("\n");
  const lines = all.split(/\r\n?|\n/);
  return (
    lines.length <= MOST_LINES &&
    (all.match(MARK)?.length ?? 0) <= MOST_MARKS &&
    !lines.some((line) => DEEP.test(line) || WIDE.test(line))
  );
}
