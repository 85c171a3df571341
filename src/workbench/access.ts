/** Access control: stops other web pages, and other users of the machine, from using the workbench. */
import { randomBytes } from "node:crypto";
import type { Context, MiddlewareHandler } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import type { Failure } from "./api.ts";

export function newSecret(): string {
  return randomBytes(24).toString("base64url");
}

export function failure(code: string, message: string): Failure {
  return { error: { code, message } };
}

/** Checks `Host` against DNS rebinding, and `Origin` against requests from other pages. */
export function sameSiteOnly(): MiddlewareHandler {
  return async (context: Context, next) => {
    const host = context.req.header("host") ?? "";
    if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(host)) {
      return context.json(failure("WRONG_HOST", "The workbench answers only as 127.0.0.1 or localhost."), 403);
    }
    const origin = context.req.header("origin");
    if (origin !== undefined && origin !== `http://${host}`) {
      return context.json(failure("WRONG_ORIGIN", "The workbench takes requests only from its own page."), 403);
    }
    return next();
  };
}

export function withToken(token: string): MiddlewareHandler {
  const refusal = { message: failure("NO_ACCESS", "Open the link that the command printed: it holds the token.") };
  return bearerAuth({
    token,
    noAuthenticationHeader: refusal,
    invalidAuthenticationHeader: refusal,
    invalidToken: refusal,
  });
}
