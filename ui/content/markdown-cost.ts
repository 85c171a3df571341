/** The Markdown parser takes more than linear time on some texts: seconds for 6 kB of nested lists, or a wide table. */
const MAX_LENGTH = 20_000;
const MAX_LINES = 600;
const MAX_MARKS = 2000;
const MARK = /[[\]*_~<>`]/g;
const DEEP = /^(?:[ \t]*(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){9}|^[ \t]{65}/;
const WIDE = /^(?:[^|]*\|){21}/;

/** Whether these texts, all together, can be rendered without freezing the page. */
export function isCheap(texts: readonly string[]): boolean {
  if (texts.reduce((sum, { length }) => sum + length, 0) > MAX_LENGTH) return false;
  const all = texts.join("\n");
  const lines = all.split(/\r\n?|\n/);
  return (
    lines.length <= MAX_LINES &&
    (all.match(MARK)?.length ?? 0) <= MAX_MARKS &&
    !lines.some((line) => DEEP.test(line) || WIDE.test(line))
  );
}
