import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { figure } from "./report.mjs";

const WIDTH = 640;
const TOP = 44;
const ROW = 48;
const BARS_FROM = 196;
const LONGEST_BAR = 380;

/** It has no background, and each colour reads on white and on black: a page's theme may differ from the system's. */
const STYLE = `text { font: 14px system-ui, sans-serif; fill: #737b86 }
    .strong { font-weight: 600 }
    .note { font-size: 12px }
    rect { fill: #8b949e }
    rect.ours { fill: #2f7de1 }`;

/** Horizontal bars from zero, as an SVG file. */
export function writeChart(path, { title, bars }) {
  const most = Math.max(...bars.map(({ value }) => value));
  const height = TOP + ROW * bars.length;
  const rows = bars.map(({ label, note, value, ours }, at) => {
    const length = Math.round((LONGEST_BAR * value) / most);
    return `  <g transform="translate(${BARS_FROM} ${TOP + ROW * at})">
    <text x="-12" y="13" text-anchor="end" class="strong">${label}</text>
    <text x="-12" y="29" text-anchor="end" class="note">${note}</text>
    <rect width="${length}" height="32" rx="3"${ours ? ' class="ours"' : ""}/>
    <text x="${length + 8}" y="21" class="strong">${figure(value)}</text>
  </g>`;
  });
  const summary = bars.map(({ label, value }) => `${label}: ${figure(value)}`).join("; ");
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(
    path,
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">
  <title>${title}. ${summary}</title>
  <style>
    ${STYLE}
  </style>
  <text x="${BARS_FROM}" y="24" class="strong">${title}</text>
${rows.join("\n")}
</svg>
`,
  );
}
