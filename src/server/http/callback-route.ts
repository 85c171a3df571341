/** The callback URL that a child pushes to. The parent then reads the child's task, so the body is ignored. */

import type { Delegator } from "../../features/delegation/delegator.ts";
import { CHALLENGE_PARAMETER } from "../../protocol/push.ts";
import type { Link } from "./credential-route.ts";
import { type Exchange, type HttpContext, type Reply, readBytes } from "./exchange.ts";

const HEADERS = { "content-type": "text/plain", "x-content-type-options": "nosniff" };

export async function handleCallback(
  { delegator, settings }: HttpContext & { delegator: Delegator },
  { request, url, memory }: Exchange,
  { taskId, token }: Link,
): Promise<Reply> {
  const known = await delegator.notified(taskId, token);
  if (request.method !== "POST") {
    return {
      status: known ? 200 : 404,
      headers: HEADERS,
      body: (known && url.searchParams.get(CHALLENGE_PARAMETER)) || "",
    };
  }
  await readBytes({ request, memory }, settings.limits);
  // Also 200 for an unknown token, or a finished child's last notifications would become dead letters.
  return { status: 200, headers: HEADERS, body: "" };
}
