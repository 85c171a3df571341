/** The routes of the local process. */

import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { proxy } from "hono/proxy";
import { streamSSE } from "hono/streaming";
import { z } from "zod";
import { ErrandError } from "../protocol/errors.ts";
import { flag, struct, text } from "../protocol/fields.ts";
import { pages, policy } from "../server/http/pages.ts";
import { failure, sameSiteOnly, withToken } from "./access.ts";
import { downloadSchema, LIMITS, type Served, sendSchema, type Updates } from "./api.ts";
import type { Callers } from "./callers.ts";
import { cardRequest, describeCard, fetchCard, verify, verifyRequest } from "./cards.ts";
import type { DocumentStore } from "./documents/document-store.ts";
import { documentRoutes } from "./documents/routes.ts";
import { Downloads } from "./downloads.ts";
import { Exchange } from "./exchanges.ts";
import type { Outbound } from "./outbound.ts";
import { Receivers, receiverRequest } from "./receivers.ts";
import { bodyOf } from "./requests.ts";
import { forwardUpload } from "./uploads.ts";
import { MAX_ENTRY_LENGTH, syncSchema } from "./workspace/api.ts";
import type { WorkspaceStore } from "./workspace/workspace-store.ts";

const projectSchema = z.object({ name: text, description: text, durable: flag, card: struct }).partial();

/** The operator console of the local server. */
export interface ConsolePort {
  url: string;
  token: string;
}

export interface AppParts {
  token: string;
  /** Can be exchanged for the token, once. */
  launchCode: string;
  outbound: Outbound;
  callers: Callers;
  documents: DocumentStore;
  workspace: WorkspaceStore;
  served(): Served | undefined;
  operator(): ConsolePort | undefined;
  /** Zips a server project. */
  generate(options: z.output<typeof projectSchema>): Promise<Uint8Array>;
}

export function createApp(parts: AppParts): Hono {
  const receivers = new Receivers(parts.outbound.network.fetch, parts.workspace);
  const downloads = new Downloads(parts.outbound);
  const tooLarge = failure("TOO_LARGE", `The request is over the limit of ${LIMITS.requestBytes / 2 ** 20} MiB.`);
  const limited = bodyLimit({ maxSize: LIMITS.requestBytes, onError: (context) => context.json(tooLarge, 413) });
  let launchCode: string | undefined = parts.launchCode;

  return (
    new Hono()
      .use(policy)
      // Agents call these routes, perhaps through a tunnel with another host name. Each has an unguessable id and a
      // token.
      .all("/hooks/:id", limited, async (context) => {
        return (await receivers.receive(context.req.param("id"), context.req.raw)) ?? context.notFound();
      })
      .use(sameSiteOnly())
      .post("/launch/:code", (context) => {
        if (context.req.param("code") !== launchCode)
          return context.json(failure("NO_ACCESS", "The code is spent."), 401);
        launchCode = undefined;
        return context.json({ token: parts.token });
      })
      .get("/downloads/:ticket", (context) => downloads.take(context.req.param("ticket")) ?? context.notFound())
      .use("/api/*", withToken(parts.token))
      // The agent limits an upload. Node's own request is read, because its web stream queues without a bound.
      .post("/api/upload", async ({ env, req }) => {
        const { incoming } = env as HttpBindings;
        return Response.json(await forwardUpload(parts.outbound, parts.callers, incoming, req.raw.signal));
      })
      // A character takes up to three bytes, and smaller entries may come with the largest.
      .post("/api/workspace", bodyLimit({ maxSize: 4 * MAX_ENTRY_LENGTH }), async (context) => {
        return Response.json(parts.workspace.sync(await bodyOf(context, syncSchema)));
      })
      .use("/api/*", limited)
      .post("/api/downloads", async (context) => {
        return context.json({ ticket: await downloads.prepare(await bodyOf(context, downloadSchema)) });
      })
      .route("/api", api(parts, receivers))
      .route("/", pages("index.html"))
      .onError((error, context) => {
        if (error instanceof HTTPException) return error.getResponse();
        const known = error instanceof ErrandError;
        return context.json(failure(known ? error.code : "INTERNAL_ERROR", error.message), known ? 400 : 500);
      })
  );
}

function api({ outbound, callers, documents, served, operator, generate }: AppParts, receivers: Receivers): Hono {
  const exchange = (action: "send" | "signIn") => async (context: Context) => {
    const request = await bodyOf(context, sendSchema);
    const contract = request.contract === undefined ? undefined : await documents.contractOf(request.contract);
    return streamSSE(context, (stream) => {
      const disconnected = new AbortController();
      stream.onAbort(() => disconnected.abort());
      const write = (data: string): Promise<void> => stream.writeSSE({ data });
      return new Exchange(outbound, callers, request.caller, write, disconnected.signal)[action](request, contract);
    });
  };
  return new Hono()
    .route("/document", documentRoutes(documents))
    .all("/operator/*", (context) => forward(context, operator()))
    .post(
      "/project",
      async (context) => new Response(new Uint8Array(await generate(await bodyOf(context, projectSchema)))),
    )
    .get("/updates", async (context) => {
      const updates: Updates = {
        served: served(),
        document: (await documents.current())?.stamp,
        notifications: receivers.since(Number(context.req.query("after"))),
      };
      return context.json(updates);
    })
    .post("/send", exchange("send"))
    .post("/sign-in", exchange("signIn"))
    .post("/sign-out", (context) => {
      callers.signOut();
      return context.json({});
    })
    .post("/card", async (context) => {
      return Response.json(
        await fetchCard(outbound, callers, await bodyOf(context, cardRequest), context.req.raw.signal),
      );
    })
    .post("/card/describe", async (context) => {
      const { json, url } = await bodyOf(context, z.object({ json: z.unknown(), url: text }));
      return Response.json(describeCard(json, url));
    })
    .post("/card/verify", async (context) => Response.json(await verify(await bodyOf(context, verifyRequest))))
    .post("/receivers", async (context) => {
      const ownUrl = `http://127.0.0.1:${new URL(context.req.url).port}`;
      return Response.json(receivers.open(await bodyOf(context, receiverRequest), ownUrl));
    });
}

/** Proxies a request to the console, so that the page never sees the console's token. */
async function forward(context: Context, to: ConsolePort | undefined): Promise<Response> {
  const { pathname, search } = new URL(context.req.url);
  const headers = { ...context.req.header(), authorization: `Bearer ${to?.token}` };
  const url = to && to.url + pathname.replace("/operator", "") + search;
  const response = url && (await proxy(url, { raw: context.req.raw, headers }).catch(() => undefined));
  return response || context.json(failure("UNAVAILABLE", "The server beside the workbench is not running."), 503);
}
