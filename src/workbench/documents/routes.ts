import { Hono } from "hono";
import { z } from "zod";
import { llmMarkdown } from "../../openapi/llm.ts";
import { docsSite } from "../../openapi/site.ts";
import { stringifyExact } from "../../protocol/exact-json.ts";
import { text } from "../../protocol/fields.ts";
import { bodyOf } from "../requests.ts";
import { editSchema } from "./api.ts";
import type { DocumentStore } from "./document-store.ts";

export function documentRoutes(documents: DocumentStore): Hono {
  return new Hono()
    .get("/", async () => Response.json((await documents.outline()) ?? null))
    .get("/text", async (context) => context.text((await documents.require()).text))
    .get("/site", async (context) => context.text(docsSite((await documents.require()).spec)))
    .get("/llm", async (context) => {
      const id = context.req.query("id");
      const { spec, operation } = id
        ? await documents.operation(id)
        : { ...(await documents.require()), operation: undefined };
      return context.text(llmMarkdown(spec, operation));
    })
    .get("/operation", async (context) =>
      context.text(stringifyExact((await documents.operation(context.req.query("id") ?? "")).operation)),
    )
    .post("/import", async (context) => {
      const file = await bodyOf(context, z.object({ name: text, text }));
      await documents.import(file.name, file.text);
      return Response.json(await documents.outline());
    })
    .post("/undo", async (context) => {
      await documents.undo((await bodyOf(context, z.object({ revision: text }))).revision);
      return Response.json(await documents.outline());
    })
    .post("/preview", async (context) => Response.json(await documents.preview(await bodyOf(context, editSchema))))
    .post("/apply", async (context) => {
      const { edit, revision } = await bodyOf(context, z.object({ edit: editSchema, revision: text.optional() }));
      return Response.json(await documents.apply(edit, revision));
    });
}
