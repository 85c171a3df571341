/** Authentication for what a caller reads before it has a card: a private card, and the registry. */
import type { Caller } from "../../protocol/caller.ts";
import { toRestError } from "../../protocol/wire-errors.ts";
import { Unauthenticated } from "../auth/authenticator.ts";
import { securityRequirements, securitySchemes } from "../auth/schemes.ts";
import { type Exchange, errorHeaders, type HttpContext, jsonResponse, type Reply } from "./exchange.ts";

/** The 401 carries the two card fields that say how to authenticate. They reveal nothing about any agent. */
export async function withCaller(
  { service, settings }: HttpContext,
  exchange: Exchange,
  respond: (caller: Caller) => Promise<Reply>,
): Promise<Reply> {
  try {
    return await respond(await service.admit(exchange));
  } catch (error) {
    if (!(error instanceof Unauthenticated)) throw error;
    const body = {
      ...toRestError(service.explain(error)),
      securitySchemes: securitySchemes(settings, []),
      securityRequirements: securityRequirements(settings, []),
    };
    return jsonResponse(body, 401, { ...errorHeaders(error), "cache-control": "no-store" });
  }
}
