import { hash } from "node:crypto";
import type { PreparedAgent } from "../../agent/prepared-agent.ts";
import { requestedVersion } from "../../protocol/methods.ts";
import { withV03Fields } from "../../protocol/v03/encode.ts";
import type { Access } from "../../service/access.ts";
import type { Directory } from "../directory.ts";
import { withCaller } from "./discovery-auth.ts";
import { type Exchange, type HttpContext, type Reply, serviceParameter } from "./exchange.ts";

const MAX_AGE_SECONDS = 300;

type CardContext = HttpContext & { directory: Directory; access: Access };

/** A card is public unless its agent says otherwise, so that a caller can learn what credentials it needs (§8.2, §8.6). */
export function cardResponse(context: CardContext, exchange: Exchange): Promise<Reply> {
  const agent = context.directory.resolve(exchange.address, undefined);
  if (!agent.definition.privateCard) return send(context, exchange, agent, `public, max-age=${MAX_AGE_SECONDS}`);
  return withCaller(context, exchange, async (caller) => {
    await context.access.toAgent({ agent, caller, extensions: [] }, "card", "GetExtendedAgentCard");
    return send(context, exchange, agent, "no-store");
  });
}

async function send(
  { settings, directory }: CardContext,
  exchange: Exchange,
  agent: PreparedAgent,
  caching: string,
): Promise<Reply> {
  const card = await directory.card(agent, exchange.address);
  const older = requestedVersion(serviceParameter(exchange, "A2A-Version")) === "0.3";
  const body = JSON.stringify(older && settings.a2aVersions.includes("0.3") ? withV03Fields(card) : card);
  const headers = {
    "cache-control": caching,
    etag: `"${hash("sha256", body, "base64url")}"`,
    "last-modified": directory.changedAt.toUTCString(),
    vary: "A2A-Version",
  };
  const known = exchange.request.headers.get("if-none-match");
  if (known === "*" || known?.includes(headers.etag)) return { status: 304, headers, body: null };
  return { status: 200, headers: { ...headers, "content-type": "application/json" }, body };
}
