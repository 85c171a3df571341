/** Decides who is calling the console port, and whether they may make that request. */
import type { Context, MiddlewareHandler } from "hono";
import type { Operator } from "../../../operator/identity.ts";
import type { Role } from "../../../operator/views.ts";
import { A2AError } from "../../../protocol/errors.ts";
import type { Logger } from "../../../telemetry/log.ts";
import { bearerToken } from "../../auth/authenticator.ts";
import { SecretTable } from "../../auth/secret-table.ts";
import type { ProviderAccess } from "./provider-access.ts";

export interface Access {
  role: Role;
  /** Absent for the admin token. */
  person?: Operator;
}

/** A reader is refused by method, and not by route, so that a new route that changes something is closed to them. */
const READING_METHODS = ["GET", "HEAD"];

export function admitting(
  adminToken: string | undefined,
  provider: ProviderAccess | undefined,
  log: Logger,
): MiddlewareHandler {
  const admins = new SecretTable("token", { operator: { secret: [adminToken ?? []].flat(), tenant: "", scopes: [] } });
  const identify = async (token: string | undefined): Promise<Access> => {
    if (admins.find(token)) return { role: "admin" };
    if (provider && token !== undefined) return provider.identify(token);
    const wanted = provider ? "an operator's token" : "the admin token (ERRAND_ADMIN_TOKEN)";
    throw new A2AError("UNAUTHENTICATED", `Send ${wanted} in the header "Authorization: Bearer <token>".`);
  };
  const admit = async ({ headers, method }: Request): Promise<Access> => {
    const access = await identify(bearerToken(headers));
    if (access.role === "admin" || READING_METHODS.includes(method)) return access;
    throw new A2AError("PERMISSION_DENIED", "Your role can only read. Ask an admin of this server to do that.");
  };
  return async (context, next) => {
    const access = await admit(context.req.raw).catch((error: unknown) => {
      if (error instanceof A2AError) log.info({ code: error.code }, "An operator was refused");
      throw error;
    });
    context.set("access", access);
    await next();
  };
}

/** For a request that `admitting` has let in. */
export function accessOf(context: Context): Access {
  return context.get("access");
}
