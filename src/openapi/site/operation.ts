/** Renders one operation's section of the page. */
import type { AgentCard } from "../../protocol/card-types.ts";
import type { JsonObject } from "../../protocol/json.ts";
import { cleanExample } from "../credentials.ts";
import { BINDING_NAMES, cardOf, contractPaths, isStream, labelOf, protocolOf, settingsOf, titleOf } from "../facts.ts";
import { type A2AOperation, type ForeignOperation, isA2A, type Operation } from "../model.ts";
import { follow } from "../refs.ts";
import { credentialSlot } from "../security.ts";
import { literal } from "../snippets/quoting.ts";
import { snippets } from "../snippets.ts";
import { objectAt, type Path, textAt, valueAt } from "../text/source.ts";
import { type Content, type Html, highlighted, html, prose } from "./html.ts";
import { fieldRow, type Schemas } from "./schemas.ts";

export interface Page {
  document: JsonObject;
  schemas: Schemas;
  /** A button that copies these operations' Markdown. */
  llmButton(operations: Operation[]): Html;
}

export function badge(operation: Operation): Html {
  if (!isA2A(operation)) return html`<span class="badge">${protocolOf(operation)}</span>`;
  const label = BINDING_NAMES[operation.settings.binding];
  return html`<span class="badge ${label.toLowerCase()}">${label}</span>`;
}

export function operationSection(page: Page, operation: Operation, anchor: string): Html {
  const marks = [
    isA2A(operation) && `A2A ${operation.settings.version}`,
    isA2A(operation) && isStream(operation) && "Streams",
    operation.deprecated && "Deprecated",
  ];
  return html`<section class="operation" id="${anchor}">
<header><div><h3><a href="#${anchor}">${titleOf(operation)}</a></h3>
<p class="marks">${badge(operation)}${marks.map((mark) => mark && html`<span class="badge">${mark}</span>`)}<code>${labelOf(operation)}</code></p>
</div>${page.llmButton([operation])}</header>
${isA2A(operation) ? a2aBody(page, operation) : foreignBody(page, operation)}
</section>`;
}

function a2aBody({ document, schemas }: Page, operation: A2AOperation): Html {
  const { call, example, extensionAt, description } = operation;
  // The badges already show the version.
  const rows = settingsOf(document, operation).filter(([label]) => label !== "Version");
  const card = cardOf(operation);
  const samples = [
    ...(call ? snippets(call, credentialSlot(document, operation)) : []),
    ...(example === undefined ? [] : [{ label: "Example", code: literal(cleanExample(example).value, "json") }]),
  ];
  return html`<div class="columns"><div>${prose(description)}
<dl>${rows.map(([label, value]) => html`<dt>${label}</dt><dd><code>${value}</code></dd>`)}</dl></div>
${samples.length > 0 && codePanel(samples)}<div>
${schemas.panel("Request", [...extensionAt, "requestSchema"])}
${schemas.panel(isStream(operation) ? "Each event" : "Response", [...extensionAt, "responseSchema"])}
${card && cardPanel(card)}</div></div>`;
}

function codePanel(samples: { label: string; code: string }[]): Html {
  const tabs = samples.map(
    ({ label }, at) =>
      html`<button type="button" data-tab="${label}" aria-pressed="${String(at === 0)}">${label}</button>`,
  );
  const panes = samples.map(
    ({ label, code }, at) => html`<div data-pane="${label}" class="${at > 0 && "other"}">${highlighted(code)}</div>`,
  );
  return html`<div class="code"><div class="tabs">${tabs}<button type="button" data-copy aria-live="polite">Copy</button></div>${panes}</div>`;
}

function cardPanel({ name, version, description, skills }: AgentCard): Html {
  const rows = skills.map((skill) =>
    fieldRow(html`<strong>${skill.name}</strong>`, skill.id, false, prose(skill.description)),
  );
  return html`<div class="panel"><h4>Agent Card <span class="type">${name} ${version}</span></h4>${prose(description)}
<ul class="fields">${rows}</ul><p class="notes">A snapshot. It says nothing of the card's signature.</p></div>`;
}

function foreignBody({ document, schemas }: Page, operation: ForeignOperation): Html {
  const childrenOf = (path: Path): Path[] => Object.keys(valueAt(document, path) ?? {}).map((key) => [...path, key]);
  const parameters = contractPaths(operation)
    .filter((path) => path.at(-1) === "parameters" && Array.isArray(valueAt(document, path)))
    .flatMap(childrenOf)
    .map((at) => {
      const { value, path } = follow(document, at);
      const type = [schemas.typeOf([...path, "schema"]), ` in ${textAt(value, "in") ?? "the request"}`];
      const name = html`<code>${textAt(value, "name")}</code>`;
      return fieldRow(name, type, objectAt(value).required === true, prose(textAt(value, "description")));
    });
  const bodies = (label: string, at: Path): Content => {
    const { path } = follow(document, at);
    return Object.keys(objectAt(document, ...path, "content")).map((type) =>
      ["schema", "itemSchema"].map((key) => schemas.panel(`${label} · ${type}`, [...path, "content", type, key])),
    );
  };
  const statuses = Object.keys(objectAt(document, ...operation.at, "responses"));
  const responseAt = (status: string): Path => [...operation.at, "responses", status];
  const responses = statuses.map((status) => {
    const description = textAt(follow(document, responseAt(status)).value, "description");
    return fieldRow(html`<code>${status}</code>`, "", false, prose(description));
  });
  const list = (heading: string, rows: Html[]): Content =>
    rows.length > 0 && html`<div class="panel"><h4>${heading}</h4><ul class="fields">${rows}</ul></div>`;
  return html`<div class="single">${prose(operation.description)}${list("Parameters", parameters)}
${bodies("Request", [...operation.at, "requestBody"])}${list("Responses", responses)}
${statuses.map((status) => bodies(status, responseAt(status)))}</div>`;
}
