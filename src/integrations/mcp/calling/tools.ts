import { z } from "zod";
import type { Attempt, StepOptions, TaskContext } from "../../../index.ts";
import type { Contents } from "../../../protocol/content.ts";
import { ErrandError } from "../../../protocol/errors.ts";
import { must, struct } from "../../../protocol/fields.ts";
import { compact, findNonJson, isObject, quote } from "../../../protocol/json.ts";
import { DEFAULT_LIMITS } from "../../../protocol/limits.ts";
import * as option from "../../../protocol/options.ts";
// Imported here so that it loads outside any task: connection.ts is first loaded inside one.
import "../../outside-tasks.ts";
import type { Connection } from "./connection.ts";
import { type McpToolsOptions, readOptions } from "./options.ts";
import { contentsOf } from "./result.ts";
import { Secrets } from "./secrets.ts";

const IDEMPOTENCY_KEY = "errand/idempotencyKey";
const DEFAULT_TIMEOUT = "5m";
const MAX_ERROR_LENGTH = 2000;

/** The tools of one MCP server. */
export interface McpTools {
  /**
   * Calls a tool as one recorded step, whose `timeout` is 5 minutes by default. `data` is the tool's structured
   * content. Throws with the code `MCP_TOOL_FAILED` or `MCP_UNAVAILABLE`.
   *
   * @example
   * ```ts
   * const { text, data } = await jira.call(task, "get_issue", { key: "OPS-7" }, { timeout: "30s" });
   * ```
   */
  call(task: Pick<TaskContext, "step">, tool: string, args?: object, options?: StepOptions): Promise<Contents>;
}

const callSchema = z.object({
  task: z.custom((task) => isObject(task) && typeof task.step === "function", must("the task that run was given")),
  tool: option.name,
  args: struct.superRefine((args, context) => {
    const found = findNonJson(args, DEFAULT_LIMITS.jsonDepth);
    if (found) context.addIssue({ code: "custom", path: found.field ? [found.field] : [], message: found.description });
  }),
  options: struct,
});

/**
 * Declares an MCP server for agents to call. Nothing is started or connected before the first call.
 *
 * @example
 * ```ts
 * const jira = mcpTools({ name: "jira", command: "jira-mcp", env: { JIRA_PAT: pat }, secrets: [pat] });
 * ```
 */
export function mcpTools(options: McpToolsOptions): McpTools {
  const settings = readOptions(options);
  const secrets = new Secrets(settings);
  let shared: Connection | undefined;

  async function callOnce(tool: string, args: object, attempt: Attempt): Promise<Contents> {
    const { signal, idempotencyKey, traceHeaders } = attempt;
    const params = {
      name: tool,
      arguments: { ...args },
      _meta: { ...traceHeaders, [IDEMPOTENCY_KEY]: idempotencyKey },
    };
    const { Connection, SessionLost } = await import("./connection.ts");
    const send = (): ReturnType<Connection["call"]> => {
      signal.throwIfAborted();
      if (!shared || shared.retired) shared = new Connection(settings, secrets);
      return shared.call(params, attempt);
    };
    const result = await send().catch((error: unknown) =>
      error instanceof SessionLost ? send() : Promise.reject(error),
    );
    const contents = contentsOf(secrets.redactResult(result));
    if (!result.isError) return contents;
    const errorText = secrets.redactError(contents.text || JSON.stringify(contents.data) || "It gave no reason.");
    const failed = `The tool ${quote(tool)} of the MCP server ${quote(settings.name)} failed`;
    throw new ErrandError("MCP_TOOL_FAILED", `${failed}: ${errorText.slice(0, MAX_ERROR_LENGTH)}`);
  }

  return {
    async call(task, tool, args = {}, options = {}) {
      option.parse(callSchema, { task, tool, args, options }, `The call to the MCP server ${quote(settings.name)}`);
      const policy = { timeout: DEFAULT_TIMEOUT, ...compact(options) };
      return task.step(`mcp ${settings.name}/${tool}`, (attempt) => callOnce(tool, args, attempt), policy);
    },
  };
}
