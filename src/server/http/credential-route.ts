/** The one-time URL of `task.requireAuth`: a form for a person, and a POST for a program. */
import { hash } from "node:crypto";
import { html, raw } from "hono/html";
import { type Credentials, linkGone, MAX_CREDENTIAL_BYTES } from "../../features/credentials/credentials.ts";
import { readParts } from "../../protocol/content.ts";
import { A2AError, ERROR_MAPPING } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import { essence } from "../../protocol/media-types.ts";
import type { Directory } from "../directory.ts";
import { type Exchange, type HttpContext, jsonResponse, type Reply, readBytes, readJson } from "./exchange.ts";

const STYLE = `:root{color-scheme:light dark;font:1rem/1.5 system-ui}main{max-width:30rem;margin:12vh auto;padding:0 1rem}
h1{font-size:1.4rem}p,h1{white-space:pre-wrap;overflow-wrap:anywhere}label{display:block;font-weight:600}
input,button{font:inherit;padding:.5rem .75rem;margin:.25rem 0 .75rem;box-sizing:border-box}input{width:100%}`;

const PRIVATE = { "cache-control": "no-store", "referrer-policy": "no-referrer" };
const PAGE_HEADERS = {
  ...PRIVATE,
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": `default-src 'none'; style-src 'sha256-${hash("sha256", STYLE, "base64")}'; form-action 'self'; frame-ancestors 'none'`,
};

const FORM = html`<form method="post">
<label for="credential">Credential</label>
<input id="credential" name="credential" type="password" autocomplete="off" required autofocus>
<button>Send</button>
</form>
<p>This link works once. What you send is kept out of the task's history, and is deleted when the task ends.</p>`;

export interface Link {
  taskId: string;
  token: string;
}

/** A GET does not use up the link, so a chat program that previews it does no harm. */
export async function handleCredential(
  context: HttpContext & { credentials: Credentials; directory: Directory },
  { request }: Exchange,
  { taskId, token }: Link,
): Promise<Reply> {
  const { credentials, directory, service } = context;
  const forPerson = request.method !== "POST" || (request.headers.get("accept") ?? "").includes("text/html");
  try {
    const wanted = await credentials.wanted(taskId, token);
    if (!wanted) throw linkGone();
    const name = directory.find(wanted.agent)?.definition.name ?? wanted.agent;
    if (request.method !== "POST") return page(200, `${name} needs a credential`, readParts(wanted.parts).text, FORM);
    await credentials.provide(taskId, await readCredential(context, request), { token });
    if (!forPerson) return jsonResponse({}, 200, PRIVATE);
    return page(200, "Received", `${name} goes on with the task. You can close this page.`);
  } catch (thrown) {
    const error = service.explain(thrown);
    if (!forPerson) throw error;
    return page(ERROR_MAPPING[error.code].http, "Nothing was received", error.message);
  }
}

async function readCredential({ settings }: HttpContext, request: Request): Promise<unknown> {
  // An escape in JSON takes up to six bytes for one.
  const limits = { ...settings.limits, requestBytes: Math.min(settings.limits.requestBytes, 8 * MAX_CREDENTIAL_BYTES) };
  const type = essence(request.headers.get("content-type") ?? "");
  if (type === "application/json") {
    // The parser's own message would quote the body.
    const body = await readJson({ request }, limits).catch((error: unknown) => {
      if (!(error instanceof A2AError) || error.code !== "PARSE_ERROR") throw error;
      throw new A2AError("PARSE_ERROR", 'The body is not valid JSON. Send {"credential": "…"}.');
    });
    return isObject(body) ? body.credential : undefined;
  }
  const text = new TextDecoder().decode(await readBytes({ request }, limits));
  if (type === "text/plain") return text.trim();
  const field = type === "application/x-www-form-urlencoded" ? new URLSearchParams(text).get("credential") : null;
  if (field !== null) return field;
  const message = 'Send the credential as text/plain, as JSON {"credential": "…"}, or as the form field "credential".';
  throw new A2AError("CONTENT_TYPE_NOT_SUPPORTED", message);
}

function page(status: number, title: string, text: string, more: unknown = ""): Reply {
  const body = html`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${raw(STYLE)}</style>
<main><h1>${title}</h1><p>${text}</p>${more}</main>
</html>`;
  return { status, headers: PAGE_HEADERS, body: String(body) };
}
