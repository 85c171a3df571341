/** The request schemas of the operator API. */
import { z } from "zod";
import { MAX_REASON_LENGTH } from "../../engine/transitions/lifecycle.ts";
import { BULK_ACTIONS } from "../../operator/list-views.ts";
import { RANGES } from "../../operator/statistics-views.ts";
import { DEFAULT_TENANT } from "../../protocol/caller.ts";
import { identifier, json, must, text, timestamp } from "../../protocol/fields.ts";
import * as option from "../../protocol/options.ts";
import { stateName, TASK_STATES } from "../../protocol/states.ts";

const MAX_PER_PAGE = 200;
const UUID = "[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}";
const NO_CURSOR = "must be a cursor that this server gave";

const some = identifier.min(1, "must not be empty");
const time = timestamp.transform((given) => Date.parse(given));
const pageRule = must(`a whole number from 1 to ${MAX_PER_PAGE}`);
const limit = z.coerce.number(pageRule).int(pageRule).min(1, pageRule).max(MAX_PER_PAGE, pageRule).default(50);
const reason = option.name.max(MAX_REASON_LENGTH, `must be at most ${MAX_REASON_LENGTH} characters long`);

/** Accepts "TASK_STATE_WORKING" or "working", in any letter case. */
const state = text
  .transform((given) => TASK_STATES.find((one) => [one.toLowerCase(), stateName(one)].includes(given.toLowerCase())))
  .refine((found) => found !== undefined, `must be one of ${TASK_STATES.map(stateName).join(", ")}`);

/** A query gives it as text, and a body as JSON. */
const flag = z.preprocess(
  (given) => (given === "true" || given === "false" ? given === "true" : given),
  z.boolean(must("true or false")),
);
const taskId = text.toLowerCase().regex(new RegExp(`^${UUID}$`), "must be a task's id, in full");
const offsetRule = must("a whole number of at least 0");
const offset = z.coerce.number(offsetRule).int(offsetRule).min(0, offsetRule).optional();

const filter = {
  agent: text.regex(/^[^\p{Cc}]+$/u, "must be an agent's id").optional(),
  state: state.optional(),
  caller: some.optional(),
  tenant: some.optional(),
  since: time.optional(),
  until: time.optional(),
  id: some.trim().min(1, "must not be empty").optional(),
  held: flag.optional(),
  version: text.optional(),
  resumed: flag.optional(),
  cause: text.regex(/^[\da-f]{16}$/, "must be a cause that /api/failures gave").optional(),
  top: flag.optional(),
  parent: taskId.optional(),
};

export const tasksQuery = option.object({
  ...filter,
  limit,
  previews: flag.default(true),
  cursor: text.regex(new RegExp(`^${UUID}$`), NO_CURSOR).optional(),
});
const position = text
  .regex(/^\d{1,9}$/, "must be a number that this server gave")
  .transform(Number)
  .optional();
export const stepsQuery = option
  .object({ limit, cursor: position, key: text.optional(), offset: position })
  .refine(({ key, offset }) => offset === undefined || key !== undefined, "must have the step's key with an offset");
export const valueQuery = option.object({ ref: text });
export const auditQuery = option.object(filter);
export const filterQuery = option.object(filter);
export const statisticsQuery = option.object({
  range: z.enum(RANGES, must(`one of ${RANGES.join(", ")}`)).default("24h"),
});
export const inboxQuery = option.object({
  limit,
  heldOffset: offset,
  webhookOffset: offset,
  cursor: text
    .regex(new RegExp(`^\\d{1,16}_${UUID}$`), NO_CURSOR)
    .transform((given) => ({ at: Number.parseInt(given, 10), id: given.slice(-36) }))
    .optional(),
});

export const answerBody = option
  .object({ questionId: some, text: text.optional(), data: json.optional() })
  .refine((body) => body.text !== undefined || body.data !== undefined, "must have text or data");
export const reasonBody = option.object({ reason });
export const acceptBody = option.object({ changeId: some });
export const rerunBody = option
  .object({
    step: text.min(1, "must not be empty"),
    dryRun: z.boolean(must("true or false")).optional(),
    confirm: text.regex(/^[\da-f]{24}$/, "must be what a dry run gave").optional(),
  })
  .refine(
    ({ dryRun = false, confirm }) => dryRun === (confirm === undefined),
    'must have either "dryRun": true, which lists what would be repeated, or the "confirm" that a dry run gave',
  );
export const webhookBody = option.object({ id: some });
export const bulkBody = option.object({
  action: z.enum(BULK_ACTIONS, must(`one of ${BULK_ACTIONS.join(", ")}`)),
  filter: option.object({ ...filter, ids: z.array(taskId, must("an array of task ids")).optional() }),
  dryRun: z.boolean(must("true or false")).optional(),
  reason: reason.optional(),
  atMost: option.count(0).optional(),
});
export const eraseBody = option
  .object({
    taskId: taskId.optional(),
    dryRun: z.boolean(must("true or false")).optional(),
    contextId: some.optional(),
    caller: some.optional(),
    tenant: some.optional(),
  })
  .refine(
    ({ taskId, contextId, caller }) => (taskId === undefined) !== ((contextId ?? caller) === undefined),
    "must have a taskId alone, or a contextId, a caller or both",
  )
  .transform(({ taskId: id, tenant, ...rest }) => ({
    ...rest,
    id,
    tenant: tenant ?? (id ? undefined : DEFAULT_TENANT),
  }));

/** The header is percent-encoded, because headers cannot carry most non-ASCII text. */
export const operatorName = text
  .transform((given) => new URLSearchParams(`name=${given.replace(/[+&]/g, encodeURIComponent)}`).get("name") ?? "")
  .pipe(text.regex(/^[^\p{Cc}]{1,100}$/u, "must be 1 to 100 characters on one line"))
  .optional();
