/** The arguments of the tools, and their conversion to a message. */
import type { StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { PartInit } from "../../../protocol/content.ts";
import { compact, isObject } from "../../../protocol/json.ts";
import { overlaps } from "../../../protocol/media-types.ts";

const anyJson = z.union([z.looseObject({}), z.array(z.unknown()), z.string(), z.number(), z.boolean()]);

/** A refinement keeps the long base64 pattern out of the schema that the model sees. */
const base64 = z.string().refine((text) => z.base64().safeParse(text).success, "It is not base64");

const file = z
  .strictObject({
    url: z.url().optional().describe("Where the agent can fetch it"),
    base64: base64.optional().describe("Its bytes, in place of a url"),
    mediaType: z.string().optional(),
    filename: z.string().optional(),
  })
  .refine(({ url, base64 }) => (url === undefined) !== (base64 === undefined), "A file needs either url or base64");

const content = {
  message: z.string().optional().describe("What to tell the agent, in plain words"),
  data: anyJson.optional().describe("Structured input, as JSON"),
  files: z.array(file).optional(),
};
type ContentArguments = z.output<z.ZodObject<typeof content>>;

const hasContent = [
  (given: ContentArguments) => partsOf(given).length > 0,
  "There is nothing to send: give a message, data or files",
] as const;

const taskId = z.string().min(1).describe("From an earlier result");

export const checkArguments = z.strictObject({ taskId });

export const cancelArguments = z.strictObject({ taskId, reason: z.string().optional() });

export const answerArguments = z
  .strictObject({ taskId, questionId: z.string().min(1).optional().describe("Default: the first"), ...content })
  .refine(...hasContent);

const skillArguments = z
  .strictObject({
    ...content,
    contextId: z.string().optional().describe("From an earlier result, to go on in that conversation"),
  })
  .refine(...hasContent);
type SkillArguments = z.output<typeof skillArguments>;

/**
 * The argument schema of a skill's tool, with only what the skill accepts. `dataSchema` may be in any JSON Schema
 * dialect, so the agent enforces it.
 */
export function argumentsOfSkill(
  modes: readonly string[],
  dataSchema: unknown,
): StandardSchemaWithJSON<unknown, SkillArguments> {
  const accepts = (type: string): boolean => modes.length === 0 || modes.some((mode) => overlaps(mode, type));
  const takesFiles =
    modes.length === 0 || modes.some((mode) => !/^(text(\/plain)?|application\/json)\b(?![/-])/i.test(mode));
  const described = isObject(dataSchema);
  const { properties = {}, ...base } = z.toJSONSchema(skillArguments, { io: "input" });
  const data = described ? nested(dataSchema) : accepts("application/json") ? properties.data : undefined;
  const files = takesFiles ? properties.files : undefined;
  const schema = compact({
    ...base,
    properties: compact({ ...properties, data, files }),
    required: described ? ["data"] : data || files ? undefined : ["message"],
  });
  return { "~standard": { ...skillArguments["~standard"], jsonSchema: { input: () => schema, output: () => schema } } };
}

/** Rewrites a schema's local `$ref`s for its new location under `data`. */
function nested({ $schema, $id, ...schema }: Record<string, unknown>): unknown {
  return JSON.parse(JSON.stringify(schema), (key, value: unknown) =>
    key === "$ref" && typeof value === "string" ? value.replace(/^#(?=\/|$)/, "#/properties/data") : value,
  );
}

export function partsOf({ message, data, files = [] }: ContentArguments): PartInit[] {
  return [
    ...(message?.trim() ? [{ text: message }] : []),
    ...(data === undefined ? [] : [{ data }]),
    ...files.map(({ base64: raw, ...rest }) => compact({ raw, ...rest })),
  ];
}
