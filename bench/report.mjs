export function figure(value, digits = 0) {
  return value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

export function range(values, digits = 0) {
  return `${figure(Math.min(...values), digits)} to ${figure(Math.max(...values), digits)}`;
}

/** Each makes a target from its claim, in which `#` stands for the bound. */
const target = (holds) => (claim, bound, found) => ({
  claim: claim.replace("#", bound.toLocaleString("en-US")),
  found: figure(found, 2),
  met: holds(found, bound),
});
export const atLeast = target((found, bound) => found >= bound);
export const atMost = target((found, bound) => found <= bound);
export const under = target((found, bound) => found < bound);

/** As Markdown, so that it can be pasted into a page. The first row is the table's head. */
export function printSection({ title, method, rows }) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const pad = (cell, column) => (column === 0 ? cell.padEnd(widths[column]) : cell.padStart(widths[column]));
  const rule = widths.map((width, column) => "-".repeat(width - 1) + (column === 0 ? "-" : ":"));
  const table = rows.toSpliced(1, 0, rule).map((row) => `| ${row.map(pad).join(" | ")} |`);
  console.log(["", `## ${title}`, "", ...method, "", ...table].join("\n"));
}

export function printTargets(targets) {
  const lines = targets.map(({ met, claim, found }) => `- ${met ? "Met" : "MISSED"}: ${claim} (${found})`);
  console.log(["", "## Targets", "", ...lines].join("\n"));
}
