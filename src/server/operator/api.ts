/** The operator API, with its routes that only read. Requests are authenticated before they get here. */

import { type Context, Hono } from "hono";
import { readTask } from "../../engine/read/read-task.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { withLinksHidden } from "../../features/credentials/links.ts";
import { exportAudit, findAudit, findPreviewReads } from "../../operator/audit.ts";
import type { TaskAudit } from "../../operator/audit-views.ts";
import type { BulkJobs } from "../../operator/bulk/bulk-jobs.ts";
import { latestJobs, readJob } from "../../operator/bulk/job-rows.ts";
import { ContentReads } from "../../operator/content-reads.ts";
import { readDetail } from "../../operator/detail.ts";
import { readHold } from "../../operator/hold.ts";
import { readInbox } from "../../operator/inbox.ts";
import { Overview } from "../../operator/queries.ts";
import { readTestCase } from "../../operator/read-test-case.ts";
import { readRowValue } from "../../operator/row-values.ts";
import { findTasks } from "../../operator/search.ts";
import { StatisticsCache } from "../../operator/statistics.ts";
import { readSteps } from "../../operator/steps.ts";
import { iso } from "../../operator/summaries.ts";
import { readFailures, readTotals } from "../../operator/totals.ts";
import { readTree } from "../../operator/tree.ts";
import { readVersions } from "../../operator/versions.ts";
import type { ServerView } from "../../operator/views.ts";
import { A2AError } from "../../protocol/errors.ts";
import type { Runtime } from "../../service/runtime.ts";
import { accessOf, operatorOf } from "./access/admission.ts";
import { actionRoutes } from "./action-routes.ts";
import { errorBody, errorResponse, internalError } from "./errors.ts";
import { exportResponse } from "./export.ts";
import { queryOf } from "./input.ts";
import * as requests from "./requests.ts";

const LISTED_JOBS = 10;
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

  const reading = (read: (task: TaskRecord) => Promise<object>) => async (context: Context) =>
    Response.json(await read(await tasks.read(context.req.param("id") ?? "")));
  const readingContent =
    (read: (task: TaskRecord, context: Context) => Promise<object>) => async (context: Context) => {
      const task = await tasks.read(context.req.param("id") ?? "");
      if (hideContent) return Response.json({ contentHidden: true });
      await contentReads.record(task, operatorOf(context), "steps");
      return Response.json(await read(task, context));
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
      const reader = previews && !hideContent ? { operator: operatorOf(context), at: now() } : undefined;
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
      if (!hideContent) await contentReads.record(task, operatorOf(context), "steps");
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
      await contentReads.record(task, operatorOf(context), "messages");
      return Response.json(await withFileLinks(withLinksHidden(await readTask(tasks, task))));
    })
    .get("/tasks/:id/case", async (context) => {
      const task = await tasks.read(context.req.param("id"));
      if (hideContent) throw new A2AError("PERMISSION_DENIED", CONTENT_HIDDEN);
      const audit = (read: TaskRecord): Promise<void> => contentReads.record(read, operatorOf(context), "steps");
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
        errorBody(internalError(error, env.log)),
      ),
    )
    .route("/", actionRoutes(runtime, bulkJobs, overview, statistics))
    .all("*", ({ req }) => {
      throw new A2AError("METHOD_NOT_FOUND", `The operator API has no route ${req.method} ${req.path}.`);
    })
    .onError((error, context) => errorResponse(context, error, env.log));
}
