import type {
  Experimental_DownloadFunction,
  PrepareStepFunction,
  StepResult,
  StopCondition,
  streamText,
  ToolSet,
} from "ai";
import type { TaskContext } from "../../index.ts";
import { Failed } from "../../protocol/errors.ts";
import { flag } from "../../protocol/fields.ts";
import * as option from "../../protocol/options.ts";
import { ModelSteps } from "../models/model-steps.ts";
import { type LoopOptions, type LoopSettings, readLoopOptions } from "../models/options.ts";
import { ToolSteps } from "../models/tool-steps.ts";
import { MAX_FILE_BYTES } from "../models/turns.ts";
import { Corrections } from "./conversation.ts";
import { durableModel } from "./model.ts";
import { checkModel, checkSettings } from "./refusals.ts";
import { isLimit, isMet } from "./stopping.ts";
import { type ApprovalSettings, durableTools } from "./tools.ts";

const WHAT = "The loop";
const ownSchema = option.object({ corrections: flag.optional() });

export type SdkSettings = Parameters<typeof streamText>[0];

/** The settings of `streamText` or `generateText`, with Errand's own. `instructions` also works in ai 6. */
export type DurableSettings = SdkSettings &
  LoopOptions & {
    instructions?: SdkSettings["system"];
    /** Gives the model the caller's corrections before each call but the first. Needs `steerable` on the agent. @example true */
    corrections?: boolean;
  };

/** A callback that is typed for any tools would not fit the call's own. */
export type WithoutCallbacks<Settings> = {
  [Key in keyof Settings as Key extends `${"" | "experimental_"}on${string}` ? never : Key]: Settings[Key];
};

/**
 * Makes the settings of `streamText` or `generateText` durable. Each model call and each tool call becomes a step, and
 * the text streams to the artifact `answer`.
 *
 * @example
 * ```ts
 * const { text } = await generateText(durable(task, { model, tools, prompt: task.input.text, artifact: false }));
 * ```
 */
export function durable<Settings extends DurableSettings>(
  task: TaskContext,
  settings: Settings,
): NoInfer<WithoutCallbacks<Settings>> {
  const [loop, { corrections, ...rest }] = readLoopOptions({ retries: settings?.maxRetries, ...settings }, WHAT);
  option.parse(ownSchema, { corrections }, WHAT);
  checkSettings(rest, WHAT);
  const round = { corrections: corrections ? new Corrections(task) : undefined, earlierSteps: [] };
  return wrapSettings(task, loop, rest as unknown as DurableSettings, round) as Settings;
}

interface Round {
  corrections: Corrections | undefined;
  /** The steps of the turn's earlier rounds, which count towards its limit. */
  earlierSteps: StepResult<ToolSet>[];
}

export function wrapSettings(
  task: TaskContext,
  loop: LoopSettings,
  settings: DurableSettings & ApprovalSettings,
  { corrections, earlierSteps }: Round,
): SdkSettings {
  const { toolApproval: _, instructions, ...given } = settings;
  const { prepareStep, onError, system = instructions } = given;
  const [modelSteps, toolSteps] = [new ModelSteps(task, loop), new ToolSteps(task, loop)];
  const tools = given.tools && durableTools(task, given.tools, toolSteps, settings);
  const stops: StopCondition<ToolSet> = async ({ steps: own }) => {
    const steps = [...earlierSteps, ...own];
    if (!(await isMet(given.stopWhen, steps))) return false;
    if (steps.length === 1) return true;
    // A tool that ended an earlier round does not end this one.
    if (!(await isLimit(given.stopWhen, steps))) return earlierSteps.length === 0 || isMet(given.stopWhen, own);
    return toolSteps.end(
      new Failed(`The model had no answer after ${steps.length} calls, which is the limit (stopWhen).`),
    );
  };
  const prepare: PrepareStepFunction = async (options) => {
    const messages = (await corrections?.messagesFor(options)) ?? options.messages;
    const own = await prepareStep?.({ ...options, messages });
    const prepared = corrections ? { ...own, messages: own?.messages ?? messages } : own;
    const isOther = prepared?.model !== undefined && prepared.model !== options.model;
    return isOther ? { ...prepared, model: durableModel(checkModel(prepared.model, WHAT), modelSteps) } : prepared;
  };
  return {
    ...given,
    ...callbacksAsSteps(task, given),
    // ai 6 reads `system`, and ai 7 `instructions`.
    ...{ system, instructions: system },
    model: durableModel(checkModel(given.model, WHAT), modelSteps),
    tools,
    maxRetries: 0,
    stopWhen: stops,
    prepareStep: (prepareStep || corrections) && prepare,
    experimental_download: downloader(task, given.experimental_download),
    // streamText would end quietly, with the text so far.
    async onError(event) {
      if (onError) await task.step("onError", async () => void (await onError(event))).catch(() => {});
      await toolSteps.end(event.error);
    },
  } as SdkSettings;
}

/** Wraps each callback in a step, so that a replay does not call it again. */
function callbacksAsSteps(task: TaskContext, settings: object): object {
  const entries = Object.entries(settings).flatMap(([name, callback]) => {
    const returns = /repairToolCall$/.test(name);
    if (typeof callback !== "function" || !(returns || /^(experimental_)?on(?!Abort|Error)[A-Z]/.test(name))) return [];
    const call = async (event: unknown): Promise<unknown> => {
      const result: unknown = await callback(event);
      return returns ? result : undefined;
    };
    return [[name, (event: unknown) => task.step(name, () => call(event))]];
  });
  return Object.fromEntries(entries);
}

/** The SDK fetches a prompt's URLs before each model call. Here each is fetched once, through the outbound guard. */
function downloader(task: TaskContext, own: Experimental_DownloadFunction | undefined): Experimental_DownloadFunction {
  type Request = Parameters<Experimental_DownloadFunction>[0][number];
  type File = Awaited<ReturnType<Experimental_DownloadFunction>>[number];
  const files = new Map<string, File>();
  const load = async (request: Request): Promise<File> => {
    if (own) return (await own([request]))[0] ?? null;
    const { bytes, mediaType } = await task.download(request.url.href, { maxBytes: MAX_FILE_BYTES });
    return { data: bytes, mediaType };
  };
  return async (requests) => {
    for (const request of requests) {
      const isNeeded = (own || !request.isUrlSupportedByModel) && !files.has(request.url.href);
      if (isNeeded) files.set(request.url.href, await task.step("download", () => load(request)));
    }
    return requests.map(({ url }) => files.get(url.href) ?? null);
  };
}
