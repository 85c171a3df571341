/** Decides who is calling the console port, and whether they may make that request. */
import type { Context, MiddlewareHandler } from "hono";
import type { Operator } from "../../../operator/identity.ts";
import type { Role } from "../../../operator/views.ts";
import { A2AError } from "../../../protocol/errors.ts";
import type { Logger } from "../../../telemetry/log.ts";
import { bearerToken } from "../../auth/authenticator.ts";
import { SecretTable } from "../../auth/secret-table.ts";
import { checked } from "../input.ts";
import { operatorName } from "../requests.ts";
import type { ProviderAccess } from "./provider-access.ts";

interface OperatorAccess {
  role: Role;
  /** Absent for the admin token. */
  person?: Operator;
}

const NAME_HEADER = "Errand-Operator";
/** A reader is refused by method, and not by route, so that a new route that changes something is closed to them. */
const READING_METHODS = ["GET", "HEAD"];

export function requireOperator(
  adminToken: string | undefined,
  provider: ProviderAccess | undefined,
  log: Logger,
): MiddlewareHandler {
  const admins = new SecretTable("token", { operator: { secret: [adminToken ?? []].flat(), tenant: "", scopes: [] } });
  const identify = async (token: string | undefined): Promise<OperatorAccess> => {
    if (admins.find(token)) return { role: "admin" };
    if (provider && token !== undefined) return provider.identify(token);
    const wanted = provider ? "an operator's token" : "the admin token (ERRAND_ADMIN_TOKEN)";
    throw new A2AError("UNAUTHENTICATED", `Send ${wanted} in the header "Authorization: Bearer <token>".`);
  };
  return async (context, next) => {
    const { headers, method } = context.req.raw;
    const access = await identify(bearerToken(headers)).catch((error: unknown) => {
      if (error instanceof A2AError) log.info({ code: error.code }, "An operator was refused");
      throw error;
    });
    if (access.role !== "admin" && !READING_METHODS.includes(method)) {
      log.info({ code: "PERMISSION_DENIED", operator: access.person?.name }, "An operator was refused");
      throw new A2AError("PERMISSION_DENIED", "Your role can only read. Ask an admin of this server to do that.");
    }
    context.set("access", access);
    await next();
  };
}

/** For a request that `requireOperator` has let in. */
export function accessOf(context: Context): OperatorAccess {
  return context.get("access");
}

/** Who is acting, for the audit. The header counts only with the admin token, so a person cannot act under another name. */
export function operatorOf(context: Context): Operator {
  return accessOf(context).person ?? { name: checked(operatorName, context.req.header(NAME_HEADER), NAME_HEADER) };
}
