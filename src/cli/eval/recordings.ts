/** The file of recorded model calls. */
import { z } from "zod";
import type { Finish } from "../../integrations/models/answer.ts";
import type { Content } from "../../protocol/content.ts";
import { json } from "../../protocol/fields.ts";
import type { Json } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import { readSaved, save } from "./saved-files.ts";

/** What a call gave the caller while it ran. */
export type Output = { text: string } | { reasoning: string } | { show: Content };

export interface RecordedCall {
  model: string;
  /** What was asked. A call that was saved from a task has only the `digest` of that. */
  request?: Json;
  digest?: string;
  output: Output[];
  finish?: Finish;
  /** What the framework was given, as a typed value. */
  value?: Json;
}

/** By the case's name: the calls of each of its runs. */
export type Recordings = Map<string, RecordedCall[][]>;

const tokens = z.number().min(0).optional();
const output = z.union([
  option.object({ text: z.string() }),
  option.object({ reasoning: z.string() }),
  option.object({ show: z.custom<Content>((value) => value !== undefined) }),
]);

export const recordedCallSchema: z.ZodType<RecordedCall> = option
  .object({
    model: z.string(),
    request: json.optional(),
    digest: z.string().optional(),
    output: z.array(output).default([]),
    finish: z
      .object({ reason: z.string(), usage: z.object({ input: tokens, cachedInput: tokens, output: tokens }) })
      .optional(),
    value: json.optional(),
  })
  .refine(({ request, digest }) => request !== undefined || digest !== undefined, "needs a request or a digest");

const fileSchema = z.object({
  format: z.literal(1, "must be 1"),
  cases: z.array(z.object({ name: z.string(), runs: z.array(z.array(recordedCallSchema)).min(1) })),
});

export async function readRecordings(path: string): Promise<Recordings | undefined> {
  const file = await readSaved(path, fileSchema, "--record");
  return file && new Map(file.cases.map(({ name, runs }) => [name, runs]));
}

/** Keeps only the cases that `names` has, in that order. */
export function saveRecordings(path: string, recordings: Recordings, names: string[]): Promise<void> {
  const cases = names.filter((name) => recordings.has(name)).map((name) => ({ name, runs: recordings.get(name) }));
  return save(path, `${JSON.stringify({ format: 1, cases }, undefined, 2)}\n`);
}
