/** Renders a document as one HTML page, which loads no resources and cannot send requests. */
import { createHash } from "node:crypto";
import { counted } from "../protocol/plain-text.ts";
import { redacted } from "./credentials.ts";
import { slug } from "./definition.ts";
import { labelOf, titleOf } from "./facts.ts";
import { llmBlocks } from "./llm.ts";
import type { Operation, Spec } from "./model.ts";
import { type Content, Html, html, prose } from "./site/html.ts";
import { badge, operationSection, type Page } from "./site/operation.ts";
import { Schemas } from "./site/schemas.ts";
import { SCRIPT } from "./site/script.ts";
import { STYLE } from "./site/style.ts";

const hash = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
const POLICY = `default-src 'none'; style-src ${hash(STYLE)}; script-src ${hash(SCRIPT)}; base-uri 'none'; form-action 'none'`;

export function docsSite(spec: Spec): string {
  const { document = {}, operations, version } = spec;
  const title = redacted(spec.title) || "API";
  // Operations share most of their Markdown, so the page holds each block once.
  const blocks = new Map<string, number>();
  const blocksOf = llmBlocks(spec);
  const llmButton = (some: Operation[]): Html => {
    const numbers = blocksOf(some).map((block) => blocks.get(block) ?? blocks.set(block, blocks.size).size - 1);
    return html`<button type="button" data-llm="${numbers.join(" ")}" aria-live="polite">Copy for LLM</button>`;
  };
  const page: Page = { document, schemas: new Schemas(document), llmButton };

  const uses = new Map<string, number>();
  const groups = new Map<string, { links: Html[]; sections: Html[] }>();
  for (const operation of operations) {
    const wanted = `op-${slug(operation.operationId ?? operation.id)}`;
    const nth = (uses.get(wanted) ?? 0) + 1;
    uses.set(wanted, nth);
    // Slugs have no underscore, so the suffix cannot clash.
    const anchor = nth === 1 ? wanted : `${wanted}_${nth}`;
    const [name = "Operations"] = operation.tags;
    const group = groups.get(name) ?? { links: [], sections: [] };
    groups.set(name, group);
    group.links.push(
      html`<a href="#${anchor}" title="${labelOf(operation)}"><span>${titleOf(operation)}</span>${badge(operation)}</a>`,
    );
    group.sections.push(operationSection(page, operation, anchor));
  }
  const schemas = page.schemas.linked();
  const navGroup = (name: string, links: Html[]): Content =>
    links.length > 0 && html`<div class="group"><p>${name}</p>${links}</div>\n`;
  const count = counted(operations.length, "operation");
  const copyAll = llmButton(operations);

  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${new Html(POLICY)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${new Html(STYLE)}</style>
</head>
<body>
<nav><details id="menu" open><summary>${title}</summary>
<input id="filter" type="search" placeholder="Filter" aria-label="Filter the operations and schemas">
<a href="#overview">Overview</a>
${[...groups].map(([name, { links }]) => navGroup(name, links))}
${navGroup(
  "Schemas",
  schemas.map(({ name, anchor }) => html`<a href="#${anchor}">${name}</a>`),
)}
</details></nav>
<main>
<section id="overview"><header><div><h1>${title}</h1>
<p class="marks">${version && html`<span class="badge">Version ${version}</span>`}<span class="badge">${count}</span></p>
</div>${copyAll}</header>${prose(spec.description)}</section>
${[...groups].map(([name, { sections }]) => html`<h2>${name}</h2>\n${sections}`)}
${schemas.length > 0 && html`<h2>Schemas</h2><div class="single">${schemas.map(({ section }) => section)}</div>`}
</main>
<script type="application/json" id="llm">${new Html(JSON.stringify([...blocks.keys()]).replaceAll("<", "\\u003c"))}</script>
<script>${new Html(SCRIPT)}</script>
</body>
</html>
`.markup;
}
