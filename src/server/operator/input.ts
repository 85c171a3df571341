/** Reads a request's query and body, or throws `INVALID_PARAMS`. */
import type { Context } from "hono";
import type { z } from "zod";
import { invalidParams } from "../../protocol/errors.ts";
import { violationsOf } from "../../protocol/fields.ts";
import { findNonJson } from "../../protocol/json.ts";
import type { Limits } from "../../protocol/limits.ts";
import { readJson } from "../http/exchange.ts";

export async function readBody<Body>({ req }: Context, schema: z.ZodType<Body>, limits: Limits): Promise<Body> {
  const body = (await readJson({ request: req.raw }, limits)) ?? {};
  const fault = findNonJson(body, limits.jsonDepth);
  if (fault) throw invalidParams(fault);
  return checked(schema, body, "the body");
}

export function queryOf<Query>({ req }: Context, schema: z.ZodType<Query>): Query {
  return checked(schema, { ...req.query() }, "the query");
}

export function checked<Value>(schema: z.ZodType<Value>, given: unknown, what: string): Value {
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  throw invalidParams(...violationsOf(error).map((found) => ({ ...found, field: found.field || what })));
}
