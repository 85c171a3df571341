/** The page's one style sheet. It uses system fonts. */
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #fff; --side: #f7f8fa; --line: #e3e6eb; --ink: #171a21; --soft: #596273; --accent: #4a46d6; --tint: #ececfc;
  --rest: #0a6b55; --grpc: #9a4708; --required: #b3261e;
  --string: #0a6b55; --key: #4a46d6; --keyword: #a12a76;
  --mono: ui-monospace, "SF Mono", "Cascadia Code", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101218; --side: #161922; --line: #292e3b; --ink: #e7e9ef; --soft: #9ba4b5; --accent: #a9a7ff; --tint: #25264a;
    --rest: #62d3b2; --grpc: #f2b073; --required: #f49b94;
    --string: #86dcb8; --key: #a9b8ff; --keyword: #f09ad0;
  }
}
* { box-sizing: border-box; }
[hidden], .scripted .other, html:not(.scripted) :is(button, input) { display: none !important; }
html { scroll-padding-top: 1.5rem; }
body {
  margin: 0; display: grid; grid-template-columns: 19rem minmax(0, 1fr); background: var(--page); color: var(--ink);
  font: 15px/1.6 system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; overflow-wrap: anywhere;
}
a { color: var(--accent); text-underline-offset: 3px; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: -2px; }
code, .type { font: 12.5px/1.65 var(--mono); }
h1, h2, h3, h4 { margin: 0; line-height: 1.3; font-weight: 650; }
h1 { font-size: 2rem; letter-spacing: -0.02em; }
h2, nav .group > p { font-size: 12px; font-weight: 650; letter-spacing: 0.07em; text-transform: uppercase; color: var(--soft); }
h2 { margin-top: 3rem; padding-bottom: 0.6rem; }
h3 { font-size: 1.3rem; letter-spacing: -0.01em; }
h3 > a { color: inherit; text-decoration: none; }
button, input { font: inherit; font-size: 13px; color: inherit; background: var(--page); border: 1px solid var(--line); border-radius: 7px; }
button { padding: 0.3rem 0.75rem; cursor: pointer; white-space: nowrap; }
button:hover { color: var(--accent); border-color: var(--accent); }
summary { cursor: pointer; }
.offstage { position: fixed; top: 0; opacity: 0; }

nav { position: sticky; top: 0; height: 100vh; overflow-y: auto; padding: 1.25rem 0.85rem; background: var(--side); border-right: 1px solid var(--line); }
nav summary { padding: 0 0.6rem; font-weight: 650; font-size: 1.05rem; list-style: none; }
nav summary::-webkit-details-marker { display: none; }
nav input { width: 100%; margin: 0.9rem 0 0.6rem; padding: 0.4rem 0.6rem; }
nav .group > p { margin: 1.1rem 0.6rem 0.3rem; }
nav a { display: flex; gap: 0.6rem; align-items: baseline; justify-content: space-between; padding: 0.3rem 0.6rem; border-radius: 7px; color: inherit; font-size: 13.5px; line-height: 1.45; text-decoration: none; }
nav a:hover, nav a[aria-current] { background: var(--tint); }
nav .badge { padding: 0; border: 0; font-size: 10.5px; }

main { width: 100%; max-width: 88rem; margin: 0 auto; padding: 2.5rem 3rem 40vh; }
header { display: flex; gap: 1rem; align-items: flex-start; justify-content: space-between; margin-bottom: 1.1rem; }
.prose { max-width: 46rem; margin: 0 0 0.8rem; white-space: pre-line; }
.prose code { padding: 0.1em 0.35em; border-radius: 4px; background: var(--tint); }
.marks { display: flex; flex-wrap: wrap; gap: 0.4rem; align-items: center; margin: 0.55rem 0 0; color: var(--soft); }
.marks code { margin-left: 0.25rem; }
.badge { flex: none; max-width: 10rem; padding: 0 0.55rem; border: 1px solid color-mix(in srgb, currentColor 35%, transparent); border-radius: 1rem; font-size: 11.5px; font-weight: 600; color: var(--soft); }
.badge.json-rpc { color: var(--accent); } .badge.rest { color: var(--rest); } .badge.grpc { color: var(--grpc); }
.operation { padding: 2rem 0 2.5rem; border-top: 1px solid var(--line); }
.columns { display: grid; grid-template-columns: minmax(0, 1fr) minmax(0, 1.1fr); grid-template-rows: auto 1fr; gap: 0 2.25rem; align-items: start; }
.columns > div { grid-column: 1; }
.single { max-width: 46rem; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 0.25rem 1.25rem; align-items: baseline; margin: 0; }
dt { color: var(--soft); font-size: 13.5px; }
dd { margin: 0; }

.panel { margin-top: 1.1rem; padding: 0.85rem 1rem 0.6rem; border: 1px solid var(--line); border-radius: 10px; }
.panel:target { border-color: var(--accent); }
.panel > :is(h3, h4) { margin-bottom: 0.6rem; font-size: 14.5px; }
.panel .prose { margin: 0.1rem 0 0.4rem; font-size: 13.5px; color: var(--soft); }
.type { margin-left: 0.3rem; color: var(--soft); }
.required { margin-left: 0.3rem; font-size: 11.5px; color: var(--required); }
.notes, .source summary { margin: 0.1rem 0; font-size: 12.5px; color: var(--soft); }
.fields { margin: 0; padding: 0; list-style: none; }
.fields > li { padding: 0.35rem 0; border-top: 1px solid var(--line); font-size: 13.5px; }
.fields .fields { margin: 0.2rem 0 0 0.2rem; padding-left: 0.9rem; border-left: 1px solid var(--line); }
.fields .fields > li { padding: 0.15rem 0; border: 0; }
.field > code { font-weight: 650; }
.source { padding-top: 0.4rem; border-top: 1px solid var(--line); }
.source pre { margin: 0.4rem 0; border-radius: 7px; background: var(--side); }

.columns > .code { grid-area: 1 / 2 / span 2; position: sticky; top: 1.5rem; overflow: hidden; border: 1px solid var(--line); border-radius: 10px; background: var(--side); }
.tabs { display: flex; flex-wrap: wrap; padding: 0 0.3rem; border-bottom: 1px solid var(--line); }
.tabs button { padding: 0.5rem 0.6rem; border: 0; border-radius: 0; background: none; color: var(--soft); }
.tabs button:is(:hover, [aria-pressed="true"]) { color: var(--ink); }
.tabs [aria-pressed="true"] { box-shadow: 0 1px var(--accent), inset 0 -1px var(--accent); }
.tabs [data-copy] { margin-left: auto; }
pre { max-height: 80vh; margin: 0; padding: 0.9rem 1rem; overflow: auto; font: 12.5px/1.65 var(--mono); }
.string { color: var(--string); } .key { color: var(--key); } .keyword { color: var(--keyword); } .comment { color: var(--soft); }

@media (max-width: 1200px) {
  main { padding-inline: 2rem; }
  .columns { display: block; }
  .columns > .code { position: static; margin-top: 1.1rem; }
}
@media (max-width: 860px) {
  html { scroll-padding-top: 4rem; }
  body { display: block; }
  nav { z-index: 1; position: static; height: auto; max-height: 100vh; padding: 0.7rem 0.4rem; border: 0; border-bottom: 1px solid var(--line); }
  .scripted nav { position: sticky; }
  nav summary { display: flex; gap: 1rem; justify-content: space-between; align-items: baseline; }
  nav summary::after { content: "Menu"; flex: none; font-size: 13px; font-weight: 500; color: var(--accent); }
  main { padding: 1.5rem 1rem 30vh; }
  h1 { font-size: 1.6rem; }
  dl { column-gap: 0.8rem; }
}
@media print {
  body { display: block; }
  nav, button { display: none; }
  pre { max-height: none; white-space: pre-wrap; }
}
`;
