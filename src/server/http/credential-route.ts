/** The one-time URL of `task.requireAuth`: a form for a person, and a POST for a program. */

import { html } from "hono/html";
import { type Credentials, linkGone, MAX_CREDENTIAL_BYTES } from "../../features/credentials/credentials.ts";
import { A2AError, ERROR_MAPPING } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import { essence } from "../../protocol/media-types.ts";
import type { Directory } from "../directory.ts";
import { type Exchange, type HttpContext, jsonResponse, type Reply, readBytes, readJson } from "./exchange.ts";
import { linkPage, PRIVATE, quoted } from "./link-page.ts";

const FORM = html`<form method="post">
<label>Credential<input name="credential" type="password" autocomplete="off" required autofocus></label>
<div class="buttons"><button class="main">Send</button></div>
</form>
<small>This link works once. What you send is kept out of the task's history, and is deleted when the task ends.</small>`;

const USED = html`<p>A credential has arrived through this link. The link works once, so only the first one counts. You can close this page.</p>`;
const IN_DOUBT = html`<p>Open the link again to see whether a credential has arrived.</p>`;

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
    if (request.method !== "POST")
      return linkPage(200, `${name} needs a credential`, html`${quoted(wanted.parts)}${FORM}`);
    await credentials.provide(taskId, await readCredential(context, request), { token });
    if (!forPerson) return jsonResponse({}, 200, PRIVATE);
    return linkPage(200, "Received", html`<p>${name} goes on with the task. You can close this page.</p>`, "good");
  } catch (thrown) {
    const error = service.explain(thrown);
    if (!forPerson) throw error;
    // A double click sends the form twice, and the browser shows only the second response.
    if (error.code === "TASK_NOT_FOUND" && (await credentials.wasUsed(taskId, token)))
      return linkPage(200, "Already received", USED, "good");
    const { http } = ERROR_MAPPING[error.code];
    // After a fault of the store, nobody knows whether it committed.
    if (http >= 500) return linkPage(http, "That did not work", html`<p>${error.message}</p>${IN_DOUBT}`, "bad");
    const again = error.code === "TASK_NOT_FOUND" ? "" : FORM;
    return linkPage(http, "Nothing was received", html`<p>${error.message}</p>${again}`, "bad");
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
