import { randomBytes } from "node:crypto";
import type { Feature, Prepare } from "../../engine/feature.ts";
import { askUntilAnswered } from "../../engine/operations/put-question.ts";
import { buildQuestion, planFor, questionOptionsSchema } from "../../engine/operations/question.ts";
import { replayAgain } from "../../engine/run/holds.ts";
import type { Plan } from "../../engine/run/operation.ts";
import { MASK } from "../../engine/run/redactor.ts";
import type { Result } from "../../engine/run/replay.ts";
import type { Run } from "../../engine/run/run.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { CREDENTIALS_PATH } from "./credentials.ts";
import { deleteReleased, dropCredential } from "./secrets.ts";

/** Adds `task.requireAuth`, and deletes the credentials that a task no longer needs. */
export function credentialRequests(env: FeatureEnvironment): Feature {
  return {
    beforeCommit: deleteReleased,
    operations: ({ run, perform }) => ({
      async requireAuth(name, explanation, options) {
        const prepare: Prepare = (what) => planRequest(env, run, what, name, explanation, options);
        const secret = await perform<string>("auth", name, prepare, "requireAuth");
        // A trial replay starts no step, so it needs no real credential.
        const credential = await run.read(async () =>
          run.options.dry === "trial" ? MASK : env.vault.read(run.task.id, secret),
        );
        if (credential === undefined) return askAnew(run, secret);
        run.redactor.guard(credential);
        return credential;
      },
    }),
  };
}

/** The recorded result is the name of the secret that holds the credential. */
function planRequest(
  env: FeatureEnvironment,
  run: Run,
  what: string,
  name: string,
  content: unknown,
  given: unknown = {},
): Plan {
  const { start, task } = run;
  const options = option.parse(questionOptionsSchema, given, what);
  const question = buildQuestion(env.limits, what, content, options);
  let id: string | undefined;
  const declined = (): never => {
    throw new ErrandError("DECLINED", `The request for the credential ${quote(name)} was declined.`);
  };
  const plan = planFor({ ...question, kind: "auth", name }, (operation, asked) => {
    const url = `${env.siteUrl(start.requestOrigin)}${CREDENTIALS_PATH}/${task.id}/${randomBytes(24).toString("base64url")}`;
    return askUntilAnswered(operation, { ...asked, url, id }, options, declined);
  });
  // A credential is deleted when its task ends, so a resume asks for it again, under the recorded name.
  const hasExpired = ({ key, value }: Result): boolean => {
    if (typeof value !== "string") return false;
    id = value;
    return !task.features.credentials?.includes(value) || task.waits.get(key) !== undefined;
  };
  return { ...plan, hasExpired };
}

/**
 * Replays the task because its credential was deleted, as after a lost key. The replay asks for the credential again.
 */
function askAnew(run: Run, secret: string): Promise<never> {
  if (run.stopped) throw new ErrandError("ENDED", "The task has ended, and its credentials with it.");
  return run.windDown(async () => {
    replayAgain(run, { doubted: secret });
    return (tx) => dropCredential(tx, secret);
  });
}
