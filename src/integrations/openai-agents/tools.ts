/** Wraps function tools and MCP servers. Approvals are taken over from the framework, which would end its run for one. */
import type { MCPServer, RunContext } from "@openai/agents";
import { TimeoutError } from "../../protocol/errors.ts";
import { tryParseJson } from "../../protocol/json.ts";
import { toJson } from "../models/tool-steps.ts";
import type { Loop } from "./loop.ts";
import { withOverrides } from "./overrides.ts";
import { isConstant, type SdkAgent, type SdkTool, sdk, UNCONDITIONAL } from "./sdk.ts";
import { type Invocation, needsApproval, runTool } from "./tool-run.ts";

type Listing = Awaited<ReturnType<MCPServer["listTools"]>>;

export function durableTool(tool: SdkTool, agent: SdkAgent, loop: Loop): SdkTool {
  const isEnabled: SdkTool["isEnabled"] = (context) =>
    loop.callback(`isEnabled ${tool.name}`, async () => Boolean(await tool.isEnabled(context, agent)));
  return {
    ...tool,
    isEnabled: isConstant(tool.isEnabled) ? tool.isEnabled : isEnabled,
    needsApproval: UNCONDITIONAL.needsApproval,
    // These apply inside the step.
    inputGuardrails: [],
    outputGuardrails: [],
    timeoutMs: undefined,
    customDataExtractor: undefined,
    invoke: (context, _input, details) =>
      invoke({ agent, tool, context, toolCall: details?.toolCall as Invocation["toolCall"] }, loop),
  };
}

async function invoke(invocation: Invocation, loop: Loop): Promise<unknown> {
  const { tool, toolCall, context } = invocation;
  const call = { name: tool.name, id: toolCall.callId, input: tryParseJson(toolCall.arguments) ?? toolCall.arguments };
  const tellModel = (text: string): string => {
    loop.toolFailures.add(text);
    return text;
  };
  await loop.hooksDone;
  const mustAsk = isConstant(tool.needsApproval)
    ? await tool.needsApproval(context, toolCall.arguments, call.id)
    : await loop.callback(
        `check ${tool.name}`,
        () => needsApproval({ ...invocation, context: copyOf(context) }, loop),
        call.id,
      );
  const declined = mustAsk && (await loop.tools.approve(call));
  if (declined) return tellModel(declined);
  return loop.tools
    .run(call, (attempt) => runTool({ ...invocation, context: copyOf(context) }, loop, attempt))
    .catch((error: Error) =>
      // Any other error is one that the tool asked to raise, as with `errorFunction: null`.
      error.name === "ToolFailed" || error instanceof TimeoutError ? tellModel(error.message) : loop.tools.end(error),
    );
}

/** It shares the user's context, and counts tokens apart from the calls that run beside it. */
function copyOf({ context, usage }: RunContext): RunContext {
  const copy = new sdk.RunContext(context);
  copy.usage.add(usage);
  return copy;
}

/** The tools are listed once for a task. A filter that is a function is asked before each model call. */
export function durableServer(server: MCPServer, agent: SdkAgent, loop: Loop, runContext: RunContext): MCPServer {
  const { name: serverName, toolFilter } = server;
  // A server's name may be a URL with a secret in it, so steps have its position.
  const position = agent.mcpServers.indexOf(server);
  let listing: Listing | undefined;
  const listTools = async (): Promise<Listing> => {
    const list = async (): Promise<Listing> => toJson(await server.listTools()) as Listing;
    listing ??= await loop.callback("list MCP tools", list, position, loop.settings.toolSteps);
    if (typeof toolFilter !== "function") return listing;
    const tools = listing;
    const filter = (): Promise<boolean[]> =>
      Promise.all(tools.map(async (tool) => Boolean(await toolFilter({ runContext, agent, serverName }, tool))));
    const allowed = await loop.callback("filter MCP tools", filter, position);
    return tools.filter((_, index) => allowed[index]);
  };
  // The framework's cache belongs to the process, and would skip the step in some runs only.
  return withOverrides(server, {
    listTools,
    cacheToolsList: false,
    toolFilter: typeof toolFilter === "function" ? undefined : toolFilter,
  });
}
