/** Safe HTML. The `html` tag escapes every value that is not already an `Html`. */
import { redacted } from "../credentials.ts";

export class Html {
  readonly markup: string;

  constructor(markup: string) {
    this.markup = markup;
  }
}

export type Content = Html | string | number | false | undefined | readonly Content[];

const SPECIAL = /[&<>"']|[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;
const TOKEN =
  /("(?:[^"\\\n]|\\.)*"|`[^`\n]*`)(:)?|^(?:#|\/\/) .*|\b(?:import|from|const|let|await|for|of|in|if|new|throw|with|as)\b/gm;

export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(parts.map((part, at) => part + markupOf(values[at])).join(""));
}

function markupOf(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (content === false || content === undefined) return "";
  if (typeof content === "object") return content.map(markupOf).join("");
  const escaped = (character: string): string =>
    /[&<>"']/.test(character) ? `&#${character.charCodeAt(0)};` : character === "\r" ? "" : "\uFFFD";
  return String(content).replace(SPECIAL, escaped);
}

/** Renders an author's text as paragraphs. `backticks` are the only markup. */
export function prose(text: string | undefined): Html {
  const paragraphs = redacted(text ?? "")
    .split(/\n[ \t\r]*\n/)
    .filter((one) => one.trim() !== "");
  const words = (one: string): Content =>
    one.split(/`([^`\n]+)`/).map((piece, at) => (at % 2 === 1 ? html`<code>${piece}</code>` : piece));
  return html`${paragraphs.map((one) => html`<p class="prose">${words(one.trim())}</p>`)}`;
}

/** Colours the strings, keys, comments and keywords of JSON and of the snippets. */
export function highlighted(code: string): Html {
  const pieces: Content[] = [];
  let done = 0;
  // A long text is seldom read, and would be slow to match.
  for (const { 0: all, 1: string, 2: colon, index } of code.length < 50_000 ? code.matchAll(TOKEN) : []) {
    const kind = string ? (colon ? "key" : "string") : /^[#/]/.test(all) ? "comment" : "keyword";
    pieces.push(code.slice(done, index), html`<span class="${kind}">${string ?? all}</span>`, colon);
    done = index + all.length;
  }
  return html`<pre tabindex="0"><code>${pieces}${code.slice(done)}</code></pre>`;
}
