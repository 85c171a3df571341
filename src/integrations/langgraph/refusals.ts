/** Checks a graph at the start, and names what cannot be durable. */
import type { RunnableConfig } from "@langchain/core/runnables";
import type { BaseChannel } from "@langchain/langgraph";
import { invalidOptions } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { notDurable } from "../models/options.ts";
import { core, langGraph } from "./framework.ts";
import type { CompiledGraph, LangGraphOptions } from "./options.ts";

export const WHAT = "The agent of fromLangGraph";
const REACT_NODES = [
  "__start__",
  "agent",
  "tools",
  "pre_model_hook",
  "post_model_hook",
  "generate_structured_response",
];

/** What the adapter uses of a compiled graph. */
export interface Pregel {
  lg_is_pregel?: boolean;
  channels: Record<string, BaseChannel>;
  nodes: Record<string, { timeout?: unknown; subgraphs?: Pregel[]; bound?: { tools?: { name: string }[] } }>;
  builder?: { edges?: Set<[string, string]> };
  checkpointer?: unknown;
  interruptBefore?: string | string[];
  interruptAfter?: string | string[];
  stepTimeout?: number;
  getState(config: RunnableConfig): Promise<{ values: Record<string, unknown> }>;
}

export interface PreparedGraph {
  invoke(input: unknown, config: object): Promise<unknown>;
  pregel: Pregel;
  /** In a tool loop, the node that calls the model. */
  modelNode: string | undefined;
}

/** Returns a copy, so that the given graph stays as it is. */
export function prepareGraph(given: CompiledGraph, options: Pick<LangGraphOptions, "input" | "output">): PreparedGraph {
  // The agent of createAgent has its graph inside.
  const copy = given?.withConfig?.({} as never) as (PreparedGraph & Pregel & { graph?: Pregel }) | undefined;
  const pregel = copy?.graph ?? copy;
  if (!copy || !pregel?.lg_is_pregel)
    throw invalidOptions(`${WHAT} needs a compiled graph. Call compile() on a StateGraph.`);
  if (typeof pregel.checkpointer === "object" && !(pregel.checkpointer instanceof langGraph.MemorySaver))
    throw notDurable(WHAT, "a checkpointer of its own", "Errand's takes its place. Compile the graph without one");
  checkNodes(pregel);
  const missing = (["input", "output"] as const).filter((name) => !options[name]);
  if (!("messages" in pregel.channels) && missing.length > 0) {
    const example = "input: (task) => ({ topic: task.input.text }), output: (state) => state.report";
    const problem = `needs ${missing.join(" and ")}, because its graph's state has no messages`;
    throw invalidOptions(`${WHAT} ${problem}. For example: ${example}`);
  }
  pregel.checkpointer = undefined;
  // createAgent keeps this out of checkpoints, so a crash at the very end would lose it.
  if (pregel.channels.structuredResponse instanceof langGraph.UntrackedValueChannel)
    pregel.channels = { ...pregel.channels, structuredResponse: langGraph.Annotation() };
  const modelNode = copy.graph ? "model_request" : isReactLoop(pregel) ? "agent" : undefined;
  return { pregel, modelNode, invoke: (input, config) => copy.invoke(input, config) };
}

/** Whether it has the shape of createReactAgent's graph, where a new run begins as the next round of the loop would. */
function isReactLoop({ nodes, builder }: Pregel): boolean {
  const entry = "pre_model_hook" in nodes ? "pre_model_hook" : "agent";
  const starts = [...(builder?.edges ?? [])].filter(([from]) => from === langGraph.START).map(([, to]) => to);
  return starts.length === 1 && starts[0] === entry && Object.keys(nodes).every((name) => REACT_NODES.includes(name));
}

/** Returns the agent's `steerable`. Corrections are added to `messages`, so that needs a reducer. */
export function checkSteerable(
  { pregel }: PreparedGraph,
  card: Pick<LangGraphOptions, "steerable" | "input">,
): boolean {
  const canAdd = ["BinaryOperatorAggregate", "DeltaChannel"].includes(pregel.channels.messages?.lc_graph_name ?? "");
  if (card.steerable === true && !canAdd) {
    const why = "its graph's state has no messages with a reducer, to which corrections would be added";
    throw invalidOptions(`${WHAT} cannot be steerable, because ${why}.`);
  }
  return card.steerable ?? (canAdd && !card.input);
}

function checkNodes(graph: Pregel): void {
  const restarts = "it would begin again at each wake. Use callTimeout, toolSteps.timeout or the agent's timeout";
  for (const name of ["interruptBefore", "interruptAfter"] as const)
    if (graph[name]?.length) throw notDurable(WHAT, name, "it has no question to ask. Call interrupt() in the node");
  if (graph.stepTimeout !== undefined) throw notDurable(WHAT, "stepTimeout", restarts);
  for (const [name, { timeout, bound, subgraphs = [] }] of Object.entries(graph.nodes)) {
    if (timeout !== undefined) throw notDurable(WHAT, `the timeout of the node ${quote(name)}`, restarts);
    const other = Array.isArray(bound?.tools) && bound.tools.find((tool) => !(tool instanceof core.StructuredTool));
    if (other) {
      const why = "its calls cannot be recorded. Make it with tool(), and import @langchain/core as an ES module";
      throw notDurable(WHAT, `the tool ${quote(other.name)}`, why);
    }
    for (const subgraph of subgraphs) checkNodes(subgraph);
  }
}
