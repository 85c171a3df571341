/** The routes that the console's page calls before it has a token. */
import { Hono } from "hono";
import type { SignInWays } from "../../../operator/views.ts";
import type { A2AError } from "../../../protocol/errors.ts";
import { flag, text } from "../../../protocol/fields.ts";
import { DEFAULT_LIMITS } from "../../../protocol/limits.ts";
import * as option from "../../../protocol/options.ts";
import type { Logger } from "../../../telemetry/log.ts";
import { isSecureUrl } from "../../auth/settings.ts";
import { readBody } from "../input.ts";
import type { ProviderAccess } from "./provider-access.ts";

/** Anyone may call these routes, so they take only small bodies. */
const LIMITS = { ...DEFAULT_LIMITS, requestBytes: 16_384 };

const page = text.refine(isSecureUrl, "must be at an https URL, or an http one on loopback, to sign people in");
const startBody = option.object({ page, anew: flag.optional() });
const finishBody = option.object({ page, verifier: option.name, answer: text });

export function signInRoutes(hasAdminToken: boolean, provider: ProviderAccess | undefined, log: Logger): Hono {
  const flow = provider?.flow;
  const ways: SignInWays = { provider: flow !== undefined, token: hasAdminToken };
  const routes = new Hono().get("/", () => Response.json(ways));
  if (!provider || !flow) return routes;
  return routes
    .post("/start", async (context) => {
      const { page, anew } = await readBody(context, startBody, LIMITS);
      return Response.json(await flow.start(page, anew));
    })
    .post("/finish", async (context) => {
      const { page, verifier, answer } = await readBody(context, finishBody, LIMITS);
      const signIn = async (): Promise<string> => provider.signIn(await flow.finish(page, verifier, answer));
      const token = await signIn().catch((error: A2AError) => {
        // An outage of the provider has been logged with its cause.
        if (error.code !== "UNAVAILABLE") log.info({ reason: error.message }, "An operator was refused");
        throw error;
      });
      return Response.json({ token });
    });
}
