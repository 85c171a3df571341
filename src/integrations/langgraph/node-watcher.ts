/** Follows which nodes are running, through LangChain's callbacks. */
import type { CallbackHandlerMethods } from "@langchain/core/callbacks/base";
import type { Serialized } from "@langchain/core/load/serializable";
import type { RunnableConfig } from "@langchain/core/runnables";
import { quote } from "../../protocol/json.ts";
import { notDurable } from "../models/options.ts";
import { type Place, type PlaceOf, scope } from "./calls.ts";
import { core, hashOf } from "./framework.ts";
import { WHAT } from "./refusals.ts";

/** The `graph` of a call that is in no subgraph. */
export const TOP_GRAPH: string = hashOf([undefined, []]);

interface NodeRun extends Omit<Place, "recursionLimit"> {
  /** LangGraph's name for this run. */
  namespace: string;
  path: unknown[];
  /** The node that runs this one's graph. */
  parent?: NodeRun;
}

interface Events {
  started(node: string): void;
  ended(): void;
  refused(error: Error): void;
}

export class NodeWatcher implements CallbackHandlerMethods {
  readonly name = "errand_nodes";
  readonly awaitHandlers = true;
  readonly raiseError = true;
  readonly #events: Events;
  readonly #nodes = new Map<string, NodeRun>();
  /** For each unfinished run of a chain, the node that it is in. */
  readonly #inside = new Map<string, NodeRun | undefined>();

  constructor(events: Events) {
    this.#events = events;
  }

  readonly placeOf: PlaceOf = (given) => {
    // Inside a stream there is no ambient configuration.
    const ambient = core.AsyncLocalStorageProviderSingleton.getRunnableConfig();
    const { node = "", graph = "", step = 0 } = this.#find(ambient) ?? this.#find(given) ?? {};
    return { node, graph, step, recursionLimit: (ambient ?? given)?.recursionLimit ?? Infinity };
  };

  /** Whether each running node waits: for a call, for a subgraph, or for a `task()` that it started. */
  allWait(callers: Set<string>): boolean {
    const running = [...this.#nodes.values()];
    const parents = new Set(running.map(({ parent }) => parent));
    // The path of a task() has the path of its caller in second place.
    const starters = new Set(running.map(({ path }) => pathKey(path[1])));
    return running.every((run) => callers.has(run.node) || parents.has(run) || starters.has(pathKey(run.path)));
  }

  handleChainStart(
    _chain: unknown,
    _inputs: unknown,
    runId: string,
    parentId?: string,
    tags?: string[],
    metadata: Record<string, unknown> = {},
  ): void {
    const parent = this.#inside.get(parentId ?? "");
    const namespace = String(metadata.langgraph_checkpoint_ns);
    const isNode = tags?.some((tag) => tag.startsWith("graph:step:")) && namespace !== parent?.namespace;
    const run = isNode ? nodeRunOf(namespace, metadata, parent) : undefined;
    this.#inside.set(runId, run ?? parent);
    if (!run) return;
    this.#nodes.set(runId, run);
    this.#events.started(run.node);
  }

  handleChainEnd(_result: unknown, runId: string): void {
    this.#inside.delete(runId);
    if (this.#nodes.delete(runId)) this.#events.ended();
  }

  handleChainError(error: unknown, runId: string): void {
    this.handleChainEnd(error, runId);
  }

  handleChatModelStart(model: Serialized): void {
    this.#check(model, "Import it as an ES module, and keep one copy of @langchain/core");
  }

  handleLLMStart(model: Serialized): void {
    this.#check(model, "Use a chat model");
  }

  handleToolStart(tool: Serialized): void {
    this.handleChatModelStart(tool);
  }

  /** The node's code may have replaced any of these in the configuration. */
  #find({ callbacks, configurable, metadata }: RunnableConfig = {}): NodeRun | undefined {
    const parentId = Array.isArray(callbacks) ? undefined : callbacks?.getParentRunId();
    const names = [configurable?.checkpoint_ns, metadata?.langgraph_checkpoint_ns];
    return (
      this.#inside.get(parentId ?? "") ?? [...this.#nodes.values()].find(({ namespace }) => names.includes(namespace))
    );
  }

  /** A call that was not intercepted would be made again after a crash. */
  #check({ id }: Serialized, fix: string): void {
    if (scope.getStore()?.isIntercepted) return;
    const error = notDurable(WHAT, quote(String(id.at(-1))), `its calls cannot be recorded. ${fix}`);
    this.#events.refused(error);
    throw error;
  }
}

/** The name leaves out the namespace's ids, which in a subgraph without checkpoints differ after a restart. */
function nodeRunOf(namespace: string, metadata: Record<string, unknown>, parent: NodeRun | undefined): NodeRun {
  const [step, path] = [Number(metadata.langgraph_step), (metadata.langgraph_path ?? []) as unknown[]];
  const graph = hashOf([
    parent?.node,
    namespace
      .replace(/:[^|]*/g, "")
      .split("|")
      .slice(0, -1),
  ]);
  return { node: `${metadata.langgraph_node}:${hashOf([graph, step, path])}`, graph, step, namespace, path, parent };
}

function pathKey(path: unknown): string | undefined {
  return Array.isArray(path) ? JSON.stringify(path.slice(0, 3)) : undefined;
}
