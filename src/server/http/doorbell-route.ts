/** Where a child pushes to. Its parent then reads the child's task, so the body is of no account. */
import { CHALLENGE_PARAMETER } from "../../protocol/push.ts";
import type { Delegator } from "../../runtime/delegation/delegator.ts";
import type { Link } from "./credential-route.ts";
import { type Exchange, type HttpContext, type Reply, readBytes } from "./exchange.ts";

const HEADERS = { "content-type": "text/plain", "x-content-type-options": "nosniff" };

export async function handleDoorbell(
  { delegator, settings }: HttpContext & { delegator: Delegator },
  { request, url }: Exchange,
  { taskId, token }: Link,
): Promise<Reply> {
  const known = await delegator.ring(taskId, token);
  if (request.method !== "POST") {
    return {
      status: known ? 200 : 404,
      headers: HEADERS,
      body: (known && url.searchParams.get(CHALLENGE_PARAMETER)) || "",
    };
  }
  await readBytes(request, settings.limits);
  // Also for a hop that has gone, or its child's last notifications would end as dead letters.
  return { status: 200, headers: HEADERS, body: "" };
}
