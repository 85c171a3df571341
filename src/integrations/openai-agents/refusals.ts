/** The parts of an agent that cannot be durable. */
import type { Tool } from "@openai/agents";
import { invalidOptions } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { notDurable } from "../models/options.ts";
import { nameOf } from "./model.ts";
import { type SdkAgent, sdk } from "./sdk.ts";

/** Checks the agent, and every agent that its handoffs lead to. */
export function checkAgents(first: unknown, isPricedByName: boolean): asserts first is SdkAgent {
  const agents = new Set([first]);
  for (const agent of agents) {
    if (!(agent instanceof sdk.Agent))
      throw invalidOptions(
        "fromOpenAiAgent needs an Agent of @openai/agents, as does each handoff. If it is one, two copies of that package are installed: run npm dedupe.",
      );
    checkAgent(agent, isPricedByName);
    for (const next of agent.handoffs) agents.add(next instanceof sdk.Handoff ? next.agent : next);
  }
}

function checkAgent(agent: SdkAgent, isPricedByName: boolean): void {
  const what = `The agent ${quote(agent.name)}`;
  if ("capabilities" in agent && "defaultManifest" in agent)
    throw notDurable(what, "a sandbox", "its session would not survive a restart. Use an Agent with function tools");
  if (agent.modelSettings.retry !== undefined)
    throw notDurable(what, "modelSettings.retry", "its waits would not survive a restart. Use the card's retries");
  if (agent.modelSettings.timeoutMs !== undefined)
    throw notDurable(what, "modelSettings.timeoutMs", "it would not be recorded. Use the card's callTimeout");
  if (isPricedByName && typeof agent.model === "object" && nameOf(agent.model) === agent.model.constructor.name)
    throw invalidOptions(
      `${what} has a model object that hides its name, so the prices function cannot be given it. Give the model by name, with the card's modelProvider, or use fixed prices.`,
    );
  for (const tool of agent.tools) {
    const why = faultOf(tool);
    if (why) throw notDurable(what, `the tool ${quote(tool.name)}`, why);
  }
}

function faultOf(tool: Tool): string | undefined {
  if (tool.type === "function") return undefined;
  if (tool.type === "shell" && tool.environment && tool.environment.type !== "local") return undefined;
  if (tool.type !== "hosted_tool")
    return `a replay would repeat the actions of a local ${tool.type} tool. Use a function tool, made with tool()`;
  if (sdk.getClientToolSearchExecutor(tool))
    return "the tools that its execute function loads cannot be recorded. Use the hosted tool search";
  const { type, require_approval: approval, server_label: label } = tool.providerData ?? {};
  // The Responses API asks for approvals unless it is told not to.
  if (type === "mcp" && approval !== "never")
    return `the hosted MCP server ${quote(String(label))} needs approvals, and OpenAI would run the approved call again if a model call is retried. Call it from a function tool with needsApproval, or set requireApproval to "never"`;
  return undefined;
}
