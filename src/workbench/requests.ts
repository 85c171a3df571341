import type { Context } from "hono";
import type { z } from "zod";
import { parseExact } from "../protocol/exact-json.ts";
import * as option from "../protocol/options.ts";

export async function bodyOf<Body>(context: Context, schema: z.ZodType<Body>): Promise<Body> {
  return option.parse(
    schema,
    await context.req
      .text()
      .then(parseExact)
      .catch(() => undefined),
    "The request",
  );
}
