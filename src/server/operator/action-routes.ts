/** The operator API's routes that change something. */
import { type Context, Hono } from "hono";
import type { z } from "zod";
import type { TaskRecord } from "../../engine/records/task.ts";
import { Actions } from "../../operator/actions.ts";
import { findAudit } from "../../operator/audit.ts";
import type { BulkJobs } from "../../operator/bulk/bulk-jobs.ts";
import { withEarlierAnswer } from "../../operator/earlier-answer.ts";
import { countErasable, erase } from "../../operator/erasure.ts";
import type { Overview } from "../../operator/queries.ts";
import { planRerun, rerun } from "../../operator/rerun/rerun.ts";
import type { StatisticsCache } from "../../operator/statistics.ts";
import { summaryOf } from "../../operator/summaries.ts";
import { compact } from "../../protocol/json.ts";
import type { Part } from "../../protocol/types.ts";
import type { Runtime } from "../../service/runtime.ts";
import { operatorOf } from "./access/admission.ts";
import { readBody } from "./input.ts";
import * as requests from "./requests.ts";

export function actionRoutes(
  runtime: Runtime,
  bulkJobs: BulkJobs,
  overview: Overview,
  statistics: StatisticsCache,
): Hono {
  const { tasks, env } = runtime;
  const bodyOf = <Body>(context: Context, schema: z.ZodType<Body>): Promise<Body> =>
    readBody(context, schema, env.limits);
  const acting =
    (act: (actions: Actions, id: string, context: Context) => Promise<TaskRecord>) => async (context: Context) => {
      const task = await act(new Actions(runtime, operatorOf(context)), context.req.param("id") ?? "", context);
      return Response.json({ task: summaryOf(task) });
    };

  return new Hono()
    .post("/bulk/:id/stop", async (context) =>
      Response.json(await bulkJobs.stopJob(context.req.param("id"), operatorOf(context))),
    )
    .post("/bulk", async (context) =>
      Response.json(await bulkJobs.submit(await bodyOf(context, requests.bulkBody), operatorOf(context))),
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
      const [what, operator] = [await bodyOf(context, requests.eraseBody), operatorOf(context)];
      if (what.dryRun) return Response.json(await countErasable(overview, what));
      const erasure = await erase(tasks, overview, new Actions(runtime, operator), what, operator).finally(() =>
        statistics.forget(),
      );
      // The caller's name is not logged, because it is part of what was erased.
      const { id: taskId, contextId, tenant } = what;
      env.log.warn({ operator: operator.name, taskId, contextId, tenant, ...erasure }, "An operator has erased data");
      return Response.json(erasure);
    });
}
