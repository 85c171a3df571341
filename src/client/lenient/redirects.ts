/** Follows the redirects that lead to the same origin, where credentials may go anyway. */
import type { HttpRequest } from "../../protocol/calls/call.ts";
import type { Fetch } from "../options.ts";
import type { Tap } from "../tap.ts";
import { type HttpResponse, send } from "../transports/http.ts";
import type { Attempt } from "../transports/transport.ts";

const MAX_REDIRECTS = 3;
const MAX_BODY_BYTES = 64 * 1024;

/** Like `send`. A redirect that is not followed is returned. */
export async function sendFollowing(
  fetch: Fetch,
  tap: Tap,
  request: HttpRequest,
  attempt: Attempt,
): Promise<HttpResponse> {
  for (let { url } = request, followed = 0; ; followed++) {
    const response = await send(fetch, tap, { ...request, url }, attempt);
    const next = followed < MAX_REDIRECTS && targetOf(response, new URL(url), request.method);
    if (!next) return response;
    // Reading the body frees the connection.
    await response.text(MAX_BODY_BYTES).catch(() => {});
    url = next;
  }
}

function targetOf({ status, headers }: HttpResponse, from: URL, method: string): string | undefined {
  const location = headers.get("location");
  if (![301, 302, 307, 308].includes(status) || !location || !URL.canParse(location, from.href)) return undefined;
  const to = new URL(location, from);
  const isSlashOnly = to.pathname === `${from.pathname}/` || `${to.pathname}/` === from.pathname;
  // Behind a proxy, a framework writes the scheme and the port that it listens on, so only the path is taken.
  if (isSlashOnly && to.hostname === from.hostname) return Object.assign(from, { pathname: to.pathname }).href;
  // After a 301 or a 302, the agent may have acted on a POST.
  const mayRepeat = status >= 307 || method === "GET";
  return mayRepeat && to.origin === from.origin && !to.username && !to.password ? to.href : undefined;
}
