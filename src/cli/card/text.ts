/** The output that `card get` and `check` share. Any of it may contain an agent's text. */
import { type Finding, SEVERITIES } from "../../card/finding.ts";
import { printableLine } from "../../protocol/printable.ts";

/** Escapes every line, so that an agent's text cannot forge a line. */
export function page(lines: readonly string[]): string {
  return lines.map((line) => `${printableLine(line).trimEnd()}\n`).join("");
}

export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}

/** A finding that occurs in several places is printed once. */
export function findingLines(findings: readonly Finding[]): string[] {
  return groupBy(findings, ({ where: _, ...rest }) => JSON.stringify(rest)).flatMap((group) => {
    const [{ severity, rule, section, message, fix }] = group;
    const places = group.map(({ where }) => `  in ${where}`);
    return ["", `${severity}: ${rule} (${section})`, ...places, `  ${message}`, `  Fix: ${fix}`];
  });
}

/** Such as "2 errors, 1 warning". */
export function tally(findings: readonly Finding[]): string {
  const counts = SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count === 0 ? [] : `${count} ${severity}${count > 1 && severity !== "info" ? "s" : ""}`;
  });
  return counts.join(", ") || "no findings";
}
