/** The plain pages that a person opens from a link. They have no script, and load nothing. */

import { hash } from "node:crypto";
import { html, raw } from "hono/html";
import { FILES_PATH, readLink } from "../../features/files/file-links.ts";
import { visible } from "../../protocol/printable.ts";
import type { Part } from "../../protocol/types.ts";
import type { Reply } from "./exchange.ts";

const STYLE = `
:root{color-scheme:light dark;--back:#f3f4f7;--card:#fff;--ink:#1a1d24;--soft:#565d6d;--line:#d5d9e2;--field:#838a9a;
--accent:#3b4bd8;--on-accent:#fff;--good:#146c43;--bad:#b42318;font:1rem/1.5 system-ui,sans-serif}
@media(prefers-color-scheme:dark){:root{--back:#111318;--card:#1b1e26;--ink:#eceef3;--soft:#a5acbc;--line:#333847;
--field:#717890;--accent:#97a3ff;--on-accent:#111318;--good:#62d196;--bad:#ff958b}}
*{box-sizing:border-box}
body{margin:0;padding:clamp(1rem,10vh,6rem) 1rem 2rem;background:var(--back);color:var(--ink);overflow-wrap:anywhere}
main{max-width:34rem;margin:auto;padding:clamp(1.25rem,5vw,2rem);background:var(--card);border:1px solid var(--line);border-radius:14px}
main>*,form>*{margin:1rem 0 0}
h1{margin:0;font-size:1.35rem;line-height:1.3}
h1.good{color:var(--good)}h1.bad,[role=alert]{color:var(--bad)}
small{display:block;font-size:.875rem;color:var(--soft)}
blockquote{padding:.75rem 1rem;background:var(--back);border-left:3px solid var(--accent);border-radius:6px}
blockquote>*{margin:0;white-space:pre-wrap}blockquote>*+*{margin-top:.75rem}
pre{font:.875rem/1.5 ui-monospace,monospace}
label{display:block;font-weight:600}label small{font-weight:400}
input,select,textarea,button{width:100%;min-height:2.75rem;padding:.5rem .75rem;font:inherit;color:inherit;
background:var(--card);border:1px solid var(--field);border-radius:8px}
label>input,label>select,label>textarea{display:block;margin-top:.25rem;font-weight:400}
:focus-visible{outline:2px solid var(--accent);outline-offset:2px}
.buttons{display:flex;gap:.75rem;margin-top:1.25rem}
button{font-weight:600;cursor:pointer}
button.main{color:var(--on-accent);background:var(--accent);border-color:var(--accent)}`;

export const PRIVATE = { "cache-control": "no-store", "referrer-policy": "no-referrer" };

const HEADERS = {
  ...PRIVATE,
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": `default-src 'none'; style-src 'sha256-${hash("sha256", STYLE, "base64")}'; form-action 'self'; frame-ancestors 'none'`,
  "x-robots-tag": "noindex",
};

export type Html = ReturnType<typeof html>;

export function linkPage(status: number, title: string, content: Html, tone: "good" | "bad" | "" = ""): Reply {
  const body = html`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${raw(STYLE)}</style>
<main><h1 class="${tone}">${title}</h1>${content}</main>
</html>`;
  return { status, headers: HEADERS, body: String(body) };
}

/** An agent's or a person's words, letter for letter. Nothing in them is hidden, and only a stored file is a link. */
export function quoted(parts: readonly Part[]): Html {
  const shown = parts.map(({ text, data, url, raw: base64 = "", filename = "A file", mediaType }) => {
    if (text !== undefined) return html`<p>${visible(text)}</p>`;
    if (data !== undefined) return html`<pre>${visible(JSON.stringify(data, null, 2))}</pre>`;
    const link = readLink(url ?? "");
    // The link is relative, so that it leads to this server whatever host the part names.
    if (url && link)
      return html`<p><a href="../../..${FILES_PATH}/${link.id}${new URL(url).search}">${visible(filename)}</a></p>`;
    const where = url ?? `${Buffer.byteLength(base64, "base64")} bytes, not shown here`;
    return html`<p>${visible(`${filename}${mediaType ? ` (${mediaType})` : ""}: ${where}`)}</p>`;
  });
  return html`<blockquote>${shown}</blockquote>`;
}

/** The page cannot know its reader's time zone. */
export function timeOf(at: number): Html {
  const date = new Date(at);
  const text = date.toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short", timeZone: "UTC" });
  return html`<time datetime="${date.toISOString()}">${text} UTC</time>`;
}
