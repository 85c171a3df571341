/** The operator API's routes. Requests are authenticated before they get here. */

import { type Context, Hono } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { z } from "zod";
import { logWithReference } from "../../engine/failures.ts";
import { readTask } from "../../engine/read/read-task.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { DamagedTask } from "../../engine/storage.ts";
import { withLinksHidden } from "../../features/credentials/links.ts";
import { Actions } from "../../operator/actions.ts";
import { exportAudit, findAudit, findPreviewReads } from "../../operator/audit.ts";
import type { TaskAudit } from "../../operator/audit-views.ts";
import type { BulkJobs } from "../../operator/bulk/bulk-jobs.ts";
import { latestJobs, readJob } from "../../operator/bulk/job-rows.ts";
import { ContentReads } from "../../operator/content-reads.ts";
import { readDetail } from "../../operator/detail.ts";
import { withEarlierAnswer } from "../../operator/earlier-answer.ts";
import { countErasable, erase } from "../../operator/erasure.ts";
import { readHold } from "../../operator/hold.ts";
import type { Operator } from "../../operator/identity.ts";
import { readInbox } from "../../operator/inbox.ts";
import { Overview } from "../../operator/queries.ts";
import { readTestCase } from "../../operator/read-test-case.ts";
import { planRerun, rerun } from "../../operator/rerun/rerun.ts";
import { readRowValue } from "../../operator/row-values.ts";
import { findTasks } from "../../operator/search.ts";
import { StatisticsCache } from "../../operator/statistics.ts";
import { readSteps } from "../../operator/steps.ts";
import { iso, summaryOf } from "../../operator/summaries.ts";
import { readFailures, readTotals } from "../../operator/totals.ts";
import { readTree } from "../../operator/tree.ts";
import { readVersions } from "../../operator/versions.ts";
import type { ServerView } from "../../operator/views.ts";
import { A2AError, ERROR_MAPPING } from "../../protocol/errors.ts";
import { compact } from "../../protocol/json.ts";
import type { Part } from "../../protocol/types.ts";
import type { Runtime } from "../../service/runtime.ts";
import type { Logger } from "../../telemetry/log.ts";
import { errorHeaders } from "../http/exchange.ts";
import { accessOf } from "./access/admission.ts";
import { exportResponse } from "./export.ts";
import { checked, queryOf, readBody } from "./input.ts";
import * as requests from "./requests.ts";

const LISTED_JOBS = 10;
const NAME_HEADER = "Errand-Operator";
const CONTENT_HIDDEN =
  "This server hides content from operators. To show it, start it without hideContent (ERRAND_HIDE_CONTENT).";

export function operatorApi(runtime: Runtime, bulkJobs: BulkJobs, { hideContent = false } = {}): Hono {
  const { tasks, env } = runtime;
  const { now } = tasks;
  const overview = new Overview(env.store);
  const contentReads = new ContentReads(tasks);
  const statistics = new StatisticsCache(overview, now);

  const withFileLinks = async <Value>(value: Value): Promise<Value> =>
    env.files.links.linked(value, env.siteUrl, { anywhere: true });

  const bodyOf = <Body>(context: Context, schema: z.ZodType<Body>): Promise<Body> =>
    readBody(context, schema, env.limits);
  /** The header counts only with the admin token, so a person cannot act under another name. */
  const nameIn = (context: Context): Operator =>
    accessOf(context).person ?? { name: checked(requests.operatorName, context.req.header(NAME_HEADER), NAME_HEADER) };
  const reading = (read: (task: TaskRecord) => Promise<object>) => async (context: Context) =>
    Response.json(await read(await tasks.read(context.req.param("id") ?? "")));
  const readingContent =
    (read: (task: TaskRecord, context: Context) => Promise<object>) => async (context: Context) => {
      const task = await tasks.read(context.req.param("id") ?? "");
      if (hideContent) return Response.json({ contentHidden: true });
      await contentReads.record(task, nameIn(context), "steps");
      return Response.json(await read(task, context));
    };
  const acting =
    (act: (actions: Actions, id: string, context: Context) => Promise<TaskRecord>) => async (context: Context) => {
      const task = await act(new Actions(runtime, nameIn(context)), context.req.param("id") ?? "", context);
      return Response.json({ task: summaryOf(task) });
    };

  return new Hono()
    .get("/server", (context) => {
      const agents = [...env.agents.values()].map(({ id, definition }) => ({ id, name: definition.name }));
      const { role, person } = accessOf(context);
      return Response.json({ agents, now: iso(now()), operator: { ...person, role } } satisfies ServerView);
    })
    .get("/versions", async () =>
      Response.json({ versions: await readVersions(env, runtime.scheduler.versionsElsewhere?.() ?? []) }),
    )
    .get("/tasks", async (context) => {
      const { cursor, limit, previews, ...filter } = queryOf(context, requests.tasksQuery);
      const reader = previews && !hideContent ? { operator: nameIn(context), at: now() } : undefined;
      return Response.json(await findTasks(overview, filter, cursor, limit, reader));
    })
    .get("/totals", async (context) =>
      Response.json(await readTotals(env.store.db, overview, queryOf(context, requests.filterQuery))),
    )
    .get("/failures", async (context) =>
      Response.json(await readFailures(env.store.db, overview, queryOf(context, requests.filterQuery))),
    )
    .get("/bulk", async () => Response.json({ jobs: await latestJobs(env.store.db, LISTED_JOBS) }))
    .get("/bulk/:id", async ({ req }) => Response.json(await readJob(env.store.db, req.param("id"))))
    .post("/bulk/:id/stop", async (context) =>
      Response.json(await bulkJobs.stopJob(context.req.param("id"), nameIn(context))),
    )
    .post("/bulk", async (context) =>
      Response.json(await bulkJobs.submit(await bodyOf(context, requests.bulkBody), nameIn(context))),
    )
    .get(
      "/tasks/:id",
      reading(async (task) => withFileLinks(await readDetail(env, overview, task))),
    )
    .get(
      "/tasks/:id/tree",
      reading((task) => readTree(tasks, overview, task)),
    )
    .get("/tasks/:id/audit", async ({ req }) =>
      Response.json({
        entries: await findAudit(tasks, overview, req.param("id")),
        previews: await findPreviewReads(tasks, overview, req.param("id")),
      } satisfies TaskAudit),
    )
    .get("/tasks/:id/steps", async (context) => {
      const query = queryOf(context, requests.stepsQuery);
      const task = await tasks.read(context.req.param("id"));
      if (!hideContent) await contentReads.record(task, nameIn(context), "steps");
      return Response.json(withLinksHidden(await readSteps(env.store, task, query, hideContent)));
    })
    .get(
      "/tasks/:id/value",
      readingContent((task, context) => readRowValue(env, task, queryOf(context, requests.valueQuery).ref)),
    )
    .get(
      "/tasks/:id/hold",
      readingContent((task) => readHold(env, task)),
    )
    .get("/tasks/:id/content", async (context) => {
      const task = await tasks.read(context.req.param("id"));
      if (hideContent) throw new A2AError("PERMISSION_DENIED", CONTENT_HIDDEN);
      await contentReads.record(task, nameIn(context), "messages");
      return Response.json(await withFileLinks(withLinksHidden(await readTask(tasks, task))));
    })
    .get("/tasks/:id/case", async (context) => {
      const task = await tasks.read(context.req.param("id"));
      if (hideContent) throw new A2AError("PERMISSION_DENIED", CONTENT_HIDDEN);
      const audit = (read: TaskRecord): Promise<void> => contentReads.record(read, nameIn(context), "steps");
      const headers = { "content-type": "application/yaml", "content-disposition": 'attachment; filename="case.yaml"' };
      return new Response(await readTestCase(runtime, overview, task, audit), { headers });
    })
    .get("/inbox", async (context) => {
      const { cursor, limit, ...offsets } = queryOf(context, requests.inboxQuery);
      return Response.json(await withFileLinks(await readInbox(overview, env, cursor, limit, offsets)));
    })
    .get("/statistics", async (context) =>
      Response.json(await statistics.read(queryOf(context, requests.statisticsQuery).range)),
    )
    .get("/audit", (context: Context) =>
      exportResponse(exportAudit(overview, queryOf(context, requests.auditQuery)), context.env.outgoing, (error) =>
        errorBody(unexpected(error, env.log)),
      ),
    )
    .post(
      "/tasks/:id/answer",
      acting(async (actions, id, context) => {
        const { questionId, text, data } = await bodyOf(context, requests.answerBody);
        const parts = [compact({ text }), compact({ data })].filter((part) => Object.keys(part).length > 0);
        return actions.answer(id, questionId, parts as Part[]).catch(async (error: unknown) => {
          throw await withEarlierAnswer(error, questionId, () => findAudit(tasks, overview, id));
        });
      }),
    )
    .post(
      "/tasks/:id/cancel",
      acting(async (actions, id, context) => actions.cancel(id, (await bodyOf(context, requests.reasonBody)).reason)),
    )
    .post(
      "/tasks/:id/fail",
      acting(async (actions, id, context) => actions.fail(id, (await bodyOf(context, requests.reasonBody)).reason)),
    )
    .post(
      "/tasks/:id/release",
      acting((actions, id) => actions.release(id)),
    )
    .post(
      "/tasks/:id/accept",
      acting(async (actions, id, context) => actions.accept(id, (await bodyOf(context, requests.acceptBody)).changeId)),
    )
    .post(
      "/tasks/:id/resend",
      acting((actions, id) => actions.resend(id)),
    )
    .post(
      "/tasks/:id/resume",
      acting((actions, id) => actions.resume(id)),
    )
    .post("/tasks/:id/rerun", async (context) => {
      const [id, { step, confirm }] = [context.req.param("id"), await bodyOf(context, requests.rerunBody)];
      if (confirm === undefined) return Response.json(await planRerun(runtime, overview, id, step));
      return acting(({ operator }) => rerun(runtime, overview, id, { step, confirm, operator }))(context);
    })
    .post(
      "/tasks/:id/retry-webhook",
      acting(async (actions, id, context) =>
        actions.retryWebhook(id, (await bodyOf(context, requests.webhookBody)).id),
      ),
    )
    .post("/erase", async (context) => {
      const [what, operator] = [await bodyOf(context, requests.eraseBody), nameIn(context)];
      if (what.dryRun) return Response.json(await countErasable(overview, what));
      const erasure = await erase(tasks, overview, new Actions(runtime, operator), what, operator).finally(() =>
        statistics.forget(),
      );
      // The caller's name is not logged, because it is part of what was erased.
      const { id: taskId, contextId, tenant } = what;
      env.log.warn({ operator: operator.name, taskId, contextId, tenant, ...erasure }, "An operator has erased data");
      return Response.json(erasure);
    })
    .all("*", ({ req }) => {
      throw new A2AError("METHOD_NOT_FOUND", `The operator API has no route ${req.method} ${req.path}.`);
    })
    .onError((error, context) => failure(context, error, env.log));
}

export function failure(context: Context, thrown: unknown, log: Logger): Response {
  const error = thrown instanceof A2AError ? thrown : unexpected(thrown, log);
  return context.json(errorBody(error), ERROR_MAPPING[error.code].http as ContentfulStatusCode, errorHeaders(error));
}

function errorBody({ code, message }: A2AError): object {
  return { error: { code, message: withLinksHidden(message) } };
}

function unexpected(error: unknown, log: Logger): A2AError {
  if (error instanceof DamagedTask)
    return new A2AError("INTERNAL_ERROR", `${error.message} Restore the row, or erase the task.`);
  const reference = logWithReference(log, {}, error, "An operator's request failed");
  return new A2AError(
    "INTERNAL_ERROR",
    `The request failed. The cause is in the log under the reference ${reference}.`,
  );
}
