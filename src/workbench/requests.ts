import type { Context } from "hono";
import type { z } from "zod";
import { parseExact } from "../protocol/exact-json.ts";
import { tryParseJson } from "../protocol/json.ts";
import * as option from "../protocol/options.ts";

export async function bodyOf<Body>(context: Context, schema: z.ZodType<Body>): Promise<Body> {
  const text = await context.req.text().catch(() => "");
  return option.parse(schema, tryParseJson(text, parseExact), "The request");
}
