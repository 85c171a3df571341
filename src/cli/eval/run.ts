import { isSecret } from "../../client/tap.ts";
import { secretMask } from "../../operator/case-secrets.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { printableLine } from "../../protocol/printable.ts";
import { parseHeader } from "../connect-options.ts";
import { loadEnvFile } from "../env-file.ts";
import { EXIT } from "../exit-codes.ts";
import { print } from "../stdout.ts";
import { type Baseline, isRegression, type Outcome, outcomeOf, readBaseline, saveBaseline } from "./baseline.ts";
import { readCaseFile } from "./case-file.ts";
import { CaseRun, type RunResult, type Setup } from "./case-run.ts";
import type { Case, Suite } from "./case-schema.ts";
import { loadChecks } from "./checks.ts";
import { chooseTarget } from "./choose-target.ts";
import type { EvalFlags } from "./flags.ts";
import { junit } from "./junit.ts";
import { type ModelMode, Recorder } from "./recorder.ts";
import { type RecordedCall, type Recordings, readRecordings, saveRecordings } from "./recordings.ts";
import { report, showProgress } from "./report.ts";
import { besideCases, save } from "./saved-files.ts";

const MODE_WORDS: Record<ModelMode, string> = { live: "live", record: "live, and recorded", replay: "replayed" };

/** A chosen case. `results` and `calls` have an item for each run. */
interface Planned {
  at: number;
  one: Case;
  repeat: number;
  results: RunResult[];
  calls: RecordedCall[][];
}

export async function runEval(path: string, flags: EvalFlags): Promise<number> {
  const file = await readCaseFile(path);
  const { suite } = file;
  const names = suite.cases.map(({ name }) => name);
  const plan = choose(suite, flags);
  const [baselinePath, recordingsPath] = [
    flags.baseline ?? besideCases(path, "baseline"),
    besideCases(path, "recordings"),
  ];
  const baseline = await readBaseline(baselinePath);
  if (!baseline && flags.baseline !== undefined && !flags.saveBaseline)
    throw invalidOptions(`There is no baseline ${baselinePath}. Make it with --save-baseline.`);
  const recordings = flags.live ? undefined : await readRecordings(recordingsPath);
  await loadEnvFile(flags.envFile);
  const checks = await loadChecks(file);
  const target = await chooseTarget(
    file,
    flags,
    plan.map(({ at }) => at),
  );
  const setup = { file, target, checks, mask: secretMask(process.env, knownSecrets(suite, flags)) };

  const isRecorded = !flags.live && (recordings !== undefined || suite.cases.some(({ modelCalls }) => modelCalls));
  const mode = flags.record ? "record" : flags.replay || (isRecorded && target.isLocal) ? "replay" : "live";
  console.error(printableLine(`Running ${path} against ${target.name}. Model calls are ${MODE_WORDS[mode]}.`));
  await runAll(setup, plan, mode, recordings, flags.concurrency ?? 1).finally(() => target.close());

  const outcomes = plan.map(({ at, one: { name, passRate = suite.passRate ?? 1 }, results }) =>
    outcomeOf(name, file.lineOf(["cases", at]), results, passRate, baseline?.get(name)),
  );
  print(report(outcomes));
  if (mode === "record") {
    // A case whose calls failed keeps its old recording.
    const whole = plan.filter(({ results }) => results.every(({ isBroken }) => !isBroken));
    const fresh = whole.map(({ one, calls }) => [one.name, calls] as const);
    if (fresh.length > 0) await saveRecordings(recordingsPath, new Map([...(recordings ?? []), ...fresh]), names);
    print(`Recorded ${fresh.length} of ${plan.length} cases in ${recordingsPath}.\n`);
  }
  if (flags.junit !== undefined) await save(flags.junit, junit(path, outcomes));
  if (flags.saveBaseline) return acceptAsBaseline(baselinePath, baseline, outcomes, names);
  return outcomes.some(isRegression) ? EXIT.error : EXIT.ok;
}

function choose({ cases, repeat = 1 }: Suite, flags: EvalFlags): Planned[] {
  const has = (part: string, { name }: Case): boolean => name.toLowerCase().includes(part.toLowerCase());
  const unknown = flags.only?.find((part) => !cases.some((one) => has(part, one)));
  if (unknown !== undefined) throw invalidOptions(`No case has ${quote(unknown)} in its name. Change --only.`);
  return cases
    .map((one, at) => ({ at, one, repeat: flags.repeat ?? one.repeat ?? repeat, results: [], calls: [] }))
    .filter(({ one }) => flags.only?.some((part) => has(part, one)) ?? true);
}

async function runAll(
  setup: Setup,
  plan: Planned[],
  mode: ModelMode,
  recordings: Recordings | undefined,
  concurrency: number,
): Promise<void> {
  const runs = plan.flatMap((planned) => Array.from({ length: planned.repeat }, (_, run) => ({ ...planned, run })));
  const queue = runs.values();
  let done = 0;
  const work = async (): Promise<void> => {
    for (const { at, one, run, results, calls } of queue) {
      const recorded = recordings?.get(one.name) ?? [one.modelCalls ?? []];
      const { ignoreInPrompts } = setup.file.suite;
      const recorder = new Recorder(mode, recorded[run % recorded.length] ?? [], setup.mask, ignoreInPrompts);
      const result = await new CaseRun(setup, at, recorder).run();
      [results[run], calls[run]] = [result, recorder.calls];
      showProgress(++done, runs.length, one.name, result.failures.length === 0);
    }
  };
  await Promise.all(Array.from({ length: Math.min(concurrency, runs.length) }, work));
}

function knownSecrets({ cases }: Suite, { auth = "", apiKey = "", header = [] }: EvalFlags): string[] {
  return [
    auth,
    apiKey,
    ...header.map(parseHeader).flatMap(([name, value]) => (isSecret(name) ? value : [])),
    ...cases.flatMap(({ script }) => script.flatMap((step) => ("credential" in step ? step.credential : []))),
  ];
}

/** Saves the outcomes as the baseline. Its failures become known failures, so the exit code is 0. */
async function acceptAsBaseline(
  path: string,
  before: Baseline | undefined,
  outcomes: Outcome[],
  names: string[],
): Promise<number> {
  if (outcomes.some(({ verdict }) => verdict === "error")) {
    print("The baseline was not saved, because a case could not be replayed or recorded.\n");
    return EXIT.error;
  }
  const fresh = outcomes.map((outcome) => [outcome.name, outcome] as const);
  await saveBaseline(path, new Map([...(before ?? []), ...fresh]), names);
  print(`Saved the baseline in ${path}.\n`);
  return EXIT.ok;
}
