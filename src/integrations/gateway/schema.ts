/** What a gateway's file may hold. The descriptions are for the JSON Schema, which editors show. */
import { z } from "zod";
import { entryFields } from "../../client/node/registry.ts";
import { parseUrlWithoutCredentials } from "../../net/origins.ts";
import { costSchema } from "../../protocol/delegation.ts";
import { flag, must, text } from "../../protocol/fields.ts";
import * as option from "../../protocol/options.ts";

/** The value of `approval.by` that means the sender of the message. It is not a scope. */
export const THE_CALLER = "caller";

/** Requires a unit. A bare number would mean milliseconds, but `timeout: 30` never means that. */
function duration(minMs: number, rule: string): z.ZodType<number> {
  const hint = must('a time with its unit, such as "90s", "4h" or "3d"');
  return z
    .string(hint)
    .refine((written) => /[a-z]/i.test(written) && option.duration.safeParse(written).success, hint)
    .pipe(option.duration as z.ZodType<number, string>)
    .refine((ms) => ms >= minMs, rule);
}

const wait = duration(10, "must be at least 10ms");
const period = duration(1000, "must be at least 1s");

function named<Value extends z.ZodType>(value: Value, what: string): z.ZodRecord<z.ZodString, Value> {
  return z.record(text, value, must(`${what}, each under its name`));
}

const url = text
  .trim()
  .refine(parseUrlWithoutCredentials, "must be a URL such as http://127.0.0.1:8001, with no user name or password");

const secrets = z
  .union([text, z.array(text).min(1)], must("text, or a list of them while one replaces another"))
  .transform((given) => [given].flat().map((secret) => secret.trim()))
  .superRefine((given, context) => {
    const fault = given.map(option.secretFault).find(Boolean);
    if (fault) context.addIssue(fault);
  });

const rate = option.object({
  messages: option.count(1).describe("New messages. Retries, answers and reads are not counted."),
  per: period.refine((ms) => ms <= 86_400_000, "must be at most 1d").prefault("1m"),
});

const approval = option.object({
  by: option.scope.describe(`The scope that an approver needs, or "${THE_CALLER}" for whoever sent the message.`),
  timeout: wait.prefault("24h").describe("After this long with no answer, the task fails."),
  self: flag.default(false).describe("Lets a caller who has the scope approve its own request."),
});

const skill = option.object({
  approval: z
    .union([z.literal(false), approval], must("false, or an object with a by"))
    .describe("In place of the agent's. With false it needs none."),
});

const grants = z
  .array(option.name.trim(), must("a list such as [logistics, refunds/quote]"))
  .describe("The agents that may be used, each as <agent> or <agent>/<skill>. Default: all.");

const eachTask = {
  timeout: wait.optional().describe("For each task, from when it is forwarded. Default 7d."),
  budget: costSchema.optional().describe("What each task may cost, such as { USD: 2 }."),
};

/** The fields that only an agent with a `url` has. */
export const upstreamFields = {
  url: url.optional().describe("The upstream's address, or that of its card."),
  ...entryFields,
  a2aVersion: z
    .union([z.enum(["1.0", "0.3"]), z.literal([1, 0.3])], must("1.0 or 0.3"))
    .transform((version) => Number(version).toFixed(1) as "1.0" | "0.3")
    .optional(),
  signedBy: option.name.optional().describe("A file with the public keys, one of which must have signed its card."),
  allowPartialSignature: flag.optional().describe("Accepts a signature that leaves out the card's empty values."),
  refresh: wait.optional().describe("How often its card is read again. Default 1m."),
  patience: wait.optional().describe("How long a message waits for it while it is down. Default 1m."),
  resend: flag.optional().describe("Sends a message again that may have arrived, at the risk of a second task."),
  privateCard: flag
    .optional()
    .describe("Whether its card here needs the gateway's credentials. Default: if the gateway sends any to read it."),
  bindsSkill: flag
    .optional()
    .describe(
      "Vouches that it runs only the skill that a message names, whatever the text says. Default: as its card says.",
    ),
  skills: named(skill, "skills").optional().describe("Rules for single skills, by their ids."),
};

const agent = option.object({
  ...upstreamFields,
  group: z
    .array(option.name, must("a list of agents"))
    .min(1, "must name an agent")
    .optional()
    .describe("In place of a url: the agents that all get each message, and whose questions are gathered."),
  description: option.name.optional().describe("For its card, in place of the upstream's."),
  approval: approval.optional().describe("Needed before any message is forwarded."),
  rate: rate.optional().describe("For all its callers together."),
  ...eachTask,
});

const caller = option.object({
  token: secrets.optional().describe("Its bearer token, of at least 32 characters."),
  apiKey: secrets.optional().describe("Its X-API-Key, of at least 32 characters."),
  tenant: option.name.default("default"),
  scopes: option.scopes.optional(),
  agents: grants.optional(),
  rate: rate.optional(),
});

const tenant = option.object({
  agents: grants.optional(),
  rate: rate.optional().describe("For all its callers together."),
  ...eachTask,
  allowance: option
    .object({ budget: costSchema, per: period })
    .optional()
    .describe("What all its tasks may cost together."),
});

export const fileSchema = option.object({
  $schema: text.optional(),
  agents: z
    .record(z.string().regex(option.AGENT_ID), agent, {
      error: (issue) =>
        issue.code === "invalid_key"
          ? "must have as its id only letters, digits, hyphens and underscores"
          : must("agents, each under its id").error(issue),
    })
    .refine((agents) => Object.keys(agents).length > 0, "must name an agent")
    .describe("Each is served under /agents/<id>/."),
  callers: named(caller, "callers").optional().describe("By subject."),
  tenants: named(tenant, "tenants").optional(),
});

export type GatewayFile = z.output<typeof fileSchema>;
export type AgentRules = z.output<typeof agent>;
export type ApprovalRule = z.output<typeof approval>;
export type Rate = z.output<typeof rate>;
export type TenantRules = z.output<typeof tenant>;

/** The content of docs/gateway.schema.json. */
export function jsonSchema(): object {
  const { $schema, ...rest } = z.toJSONSchema(fileSchema, {
    io: "input",
    target: "draft-7",
    override({ jsonSchema: node, path }) {
      // Drop string patterns: a value may be a variable, which is expanded only at startup.
      if (node.type !== "string" || path.includes("propertyNames")) return;
      delete node.pattern;
      delete node.allOf;
    },
  });
  return { $schema, title: "Errand gateway", ...rest };
}
