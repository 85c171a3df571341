import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { AgentSkill } from "../protocol/card-types.ts";
import { ANY_SKILL, costSchema } from "../protocol/delegation.ts";
import { ErrandError } from "../protocol/errors.ts";
import { absoluteUrl, flag, must, struct } from "../protocol/fields.ts";
import { compact, isObject, quote } from "../protocol/json.ts";
import * as option from "../protocol/options.ts";
import type { AgentDefinition, SkillDefinition } from "./definition.ts";
import { type PreparedSchedule, prepareSchedules, schedulesSchema } from "./schedules.ts";
import type { Turns } from "./turn.ts";
import { prepareSchema, type Validator } from "./validator.ts";

/** The first two are for clients that do not understand wildcards. */
const ANY_MODE = ["text/plain", "application/json", "*/*"];

export interface PreparedSkill {
  card: AgentSkill;
  /** Only the extended card lists it. */
  extended: boolean;
  scopes: readonly string[];
  asksApproval: boolean;
  validator?: Validator;
}

/** A checked definition, with its defaults filled in and its schemas compiled. */
export interface PreparedAgent {
  id: string;
  definition: AgentDefinition;
  version: string;
  /** The other versions that are served, for the tasks that began under them. */
  older: readonly PreparedAgent[];
  schedules: readonly PreparedSchedule[];
  /** A new id each time that an agent is loaded. An equal id means equal code. */
  loadId: string;
  /** In the order in which they are defined. */
  skills: ReadonlyMap<string, PreparedSkill>;
  firstSkill: string;
  standIn: boolean;
  /** The agent has a `route`, a `reply` or a skill schema. These run before a task exists. */
  runsCodeAtIntake: boolean;
  executor?: Executor;
  inputModes: readonly string[];
  outputModes: readonly string[];
  timeout?: number;
}

/** An agent's `turns`, checked and with their defaults. */
export interface Executor {
  /** The user's own object, so that its methods keep their `this`. */
  turns: Turns;
  inputTimeout: number;
  rerun: boolean;
}

const turnsSchema: z.ZodType<Omit<Executor, "turns">> = option
  .object({
    play: option.callback,
    stop: option.callback.optional(),
    inputTimeout: option.wait.default(24 * 3_600_000),
    rerun: flag.default(false),
  })
  .transform(({ inputTimeout, rerun }) => ({ inputTimeout, rerun }));

const words = z.array(option.name, must("an array of strings"));
const modes = z
  .array(option.name.regex(/^[^\s/]+\/[^\s/]/, 'must be a media type such as "text/plain"'), must("an array"))
  .min(1, "must name at least one media type");

const skills = z.array(
  option.object({
    id: option.name,
    name: option.name.optional(),
    description: option.name,
    tags: words.optional(),
    examples: words.optional(),
    inputModes: modes.optional(),
    outputModes: modes.optional(),
    schema: z.unknown().optional(),
    scopes: option.scopes.optional(),
    asksApproval: flag.optional(),
  }),
  must("an array of skills"),
);

const extension = option.object({
  uri: absoluteUrl.regex(/^[!-+\--~]+$/, "must be ASCII with no space or comma, as it travels in a header"),
  description: option.name.optional(),
  required: flag.optional(),
  params: struct.optional(),
});

const definitionSchema = option
  .object({
    name: option.name,
    description: option.name,
    id: option.name.regex(option.AGENT_ID, "must be letters, digits, hyphens and underscores").optional(),
    version: option.name.optional(),
    provider: option.object({ organization: option.name, url: absoluteUrl }).optional(),
    documentationUrl: absoluteUrl.optional(),
    iconUrl: absoluteUrl.optional(),
    skills: skills.optional(),
    inputModes: modes.optional(),
    outputModes: modes.optional(),
    extensions: z.array(extension, must("an array of extensions")).optional(),
    extendedCard: option.object({ description: option.name.optional(), skills: skills.optional() }).optional(),
    privateCard: flag.optional(),
    streaming: flag.optional(),
    pushNotifications: flag.optional(),
    idempotency: flag.optional(),
    timeout: option.duration.optional(),
    budget: costSchema.optional(),
    partialArtifacts: z.enum(["keep", "discard"], must('"keep" or "discard"')).optional(),
    resume: flag.optional(),
    standIn: flag.optional(),
    steerable: flag.optional(),
    overlap: z.enum(["parallel", "queue", "interrupt"], must('"parallel", "queue" or "interrupt"')).optional(),
    schedules: schedulesSchema.optional(),
    turns: turnsSchema.optional(),
    route: option.callback.optional(),
    reply: option.callback.optional(),
    run: option.callback.optional(),
  })
  .superRefine((given, context) => {
    const { run, reply, turns, standIn } = given;
    if (!run && !reply && !turns) context.addIssue("needs a run or a reply function");
    else if (standIn && !run) context.addIssue("is a stand-in, and so needs a run that calls task.forward");
    if (standIn && given.resume)
      context.addIssue("is a stand-in, and leaves it to its child to resume. Leave resume out");
    if (given.steerable && (standIn || !run))
      context.addIssue("is steerable, and so needs a run of its own that reads task.messages()");
    const clash = turns && (["run", "resume", "standIn"] as const).find((key) => given[key]);
    if (clash) context.addIssue(`has both turns and ${clash}, which do not go together. Leave one out`);
  });

export function prepareAgent(given: unknown): PreparedAgent {
  const what = isObject(given) && typeof given.name === "string" ? `The agent ${quote(given.name)}` : "The agent";
  const { timeout, turns } = option.parse(definitionSchema, given, what);
  const definition = given as AgentDefinition;
  const { name, description, id = kebabCase(name), standIn = false } = definition;
  const refuse = (problem: string): never => {
    throw new ErrandError("INVALID_OPTIONS", `${what} ${problem}.`);
  };
  if (!option.AGENT_ID.test(id)) refuse("has no letter or digit in its name to make an id from. Give it an id");

  const own = definition.skills?.length ? definition.skills : [{ id, name, description }];
  const prepared = new Map<string, PreparedSkill>();
  for (const skill of [...own, ...(definition.extendedCard?.skills ?? [])]) {
    if (prepared.has(skill.id)) refuse(`has two skills with the id ${quote(skill.id)}. Rename one`);
    prepared.set(skill.id, prepareSkill(skill, !own.includes(skill)));
  }
  if (standIn) {
    const scopes = [...new Set([...prepared.values()].flatMap((skill) => skill.scopes))];
    prepared.set(ANY_SKILL, prepareSkill({ id: ANY_SKILL, description, scopes }, true));
  }
  return {
    id,
    definition,
    version: definition.version ?? "1.0.0",
    older: [],
    schedules: prepareSchedules(definition.schedules ?? [], [...prepared.keys()], what),
    loadId: randomUUID(),
    skills: prepared,
    firstSkill: standIn ? ANY_SKILL : (own[0]?.id ?? id),
    standIn,
    runsCodeAtIntake:
      Boolean(definition.route ?? definition.reply) || [...prepared.values()].some((skill) => skill.validator),
    executor: turns && definition.turns && { ...turns, turns: definition.turns },
    inputModes: definition.inputModes ?? ANY_MODE,
    outputModes: definition.outputModes ?? ANY_MODE,
    timeout,
  };
}

/** Whether a resumed parent may resume this agent's tasks. */
export function resumesChildren({ definition: { run, resume } }: PreparedAgent): boolean {
  return run !== undefined && resume !== false;
}

/** What the card tells a parent. A stand-in or an executor cannot promise to run only the requested skill. */
export function delegationParams(agent: PreparedAgent): { resumes: boolean; bindsSkill: boolean } {
  return { resumes: resumesChildren(agent), bindsSkill: !agent.standIn && !agent.executor };
}

function prepareSkill({ schema, ...skill }: SkillDefinition, extended: boolean): PreparedSkill {
  const card: AgentSkill = compact({
    id: skill.id,
    name: skill.name ?? skill.id,
    description: skill.description,
    tags: skill.tags?.length ? [...skill.tags] : [skill.id],
    examples: skill.examples?.slice(),
    inputModes: skill.inputModes?.slice(),
    outputModes: skill.outputModes?.slice(),
  });
  const validator = schema === undefined ? undefined : prepareSchema(schema, `The skill ${quote(skill.id)}`);
  return { card, extended, scopes: [...(skill.scopes ?? [])], asksApproval: skill.asksApproval === true, validator };
}

function kebabCase(name: string): string {
  const spaced = name.normalize().replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2");
  return (spaced.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? []).join("-");
}
