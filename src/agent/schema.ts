import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Json } from "../protocol/json.ts";

/** A Standard Schema (Zod, Valibot, ArkType and others), or a JSON Schema as a plain object. */
export type Schema<Data = unknown> = StandardSchemaV1<unknown, Data> | { readonly [keyword: string]: unknown };

/** The output type of a schema. */
export type DataOf<S> = S extends StandardSchemaV1<unknown, infer Data> ? Data : Json;
