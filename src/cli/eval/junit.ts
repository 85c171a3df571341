/** The JUnit XML report, with one test case for each case. */
import { printable } from "../../protocol/printable.ts";
import { isRegression, type Outcome } from "./baseline.ts";
import { failureLines } from "./report.ts";

/** XML 1.0 cannot hold these even as references: lone surrogates, and two non-characters. */
const NOT_XML = /[\p{Cs}\ufffe\uffff]/gu;

export function junit(file: string, outcomes: Outcome[]): string {
  const count = (test: (outcome: Outcome) => boolean): number => outcomes.filter(test).length;
  const totals = attributes({
    name: file,
    tests: outcomes.length,
    failures: count((outcome) => elementOf(outcome) === "failure"),
    errors: count((outcome) => elementOf(outcome) === "error"),
    skipped: count((outcome) => elementOf(outcome) === "skipped"),
    time: outcomes.reduce((sum, { ms, runs }) => sum + ms * runs, 0) / 1000,
  });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `  <testsuite ${totals}>`,
    ...outcomes.flatMap((outcome) => testCase(file, outcome)),
    "  </testsuite>",
    "</testsuites>",
    "",
  ].join("\n");
}

function testCase(file: string, outcome: Outcome): string[] {
  const { name, line, verdict, passed, runs, ms } = outcome;
  const [element, lines] = [elementOf(outcome), failureLines(outcome)];
  const message = `${verdict}: ${passed} of ${runs} runs passed. ${lines[0] ?? ""}`;
  const opening = element ? `${element} ${attributes({ message })}` : "system-out";
  return [
    `    <testcase ${attributes({ name, classname: file, file, line, time: (ms * runs) / 1000 })}>`,
    ...(lines.length > 0 ? [`      <${opening}>${lines.map(escaped).join("\n")}</${element ?? "system-out"}>`] : []),
    "    </testcase>",
  ];
}

function elementOf(outcome: Outcome): "error" | "failure" | "skipped" | undefined {
  if (outcome.verdict === "error") return "error";
  if (outcome.verdict === "known failure") return "skipped";
  return isRegression(outcome) ? "failure" : undefined;
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}="${escaped(String(value))}"`)
    .join(" ");
}

function escaped(text: string): string {
  return printable(text)
    .replace(NOT_XML, "\ufffd")
    .replace(/[<>&"'\n\t]/g, (character) => `&#${character.charCodeAt(0)};`);
}
