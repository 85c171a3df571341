import type { Context } from "hono";
import type { z } from "zod";
import * as option from "../protocol/options.ts";

export async function bodyOf<Body>(context: Context, schema: z.ZodType<Body>): Promise<Body> {
  return option.parse(schema, await context.req.json().catch(() => undefined), "The request");
}
