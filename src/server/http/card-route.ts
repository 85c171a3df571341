import { hash } from "node:crypto";
import type { AgentCard } from "../../protocol/card-types.ts";
import { requestedVersion } from "../../protocol/methods.ts";
import { withV03Fields } from "../../protocol/v03/encode.ts";
import { type Exchange, type HttpContext, type Reply, serviceParameter } from "./exchange.ts";

const MAX_AGE_SECONDS = 300;

/** Public, so that a caller can learn what credentials it needs (§8.2, §8.6). */
export function cardResponse({ settings }: HttpContext, exchange: Exchange, card: AgentCard, changedAt: Date): Reply {
  const older = requestedVersion(serviceParameter(exchange, "A2A-Version")) === "0.3";
  const body = JSON.stringify(older && settings.a2aVersions.includes("0.3") ? withV03Fields(card) : card);
  const headers = {
    "cache-control": `public, max-age=${MAX_AGE_SECONDS}`,
    etag: `"${hash("sha256", body, "base64url")}"`,
    "last-modified": changedAt.toUTCString(),
    vary: "A2A-Version",
  };
  const known = exchange.request.headers.get("if-none-match");
  if (known === "*" || known?.includes(headers.etag)) return { status: 304, headers, body: null };
  return { status: 200, headers: { ...headers, "content-type": "application/json" }, body };
}
