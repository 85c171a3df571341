/** Makes a durable copy of each agent for one run. The user's agents are never changed, and callbacks are given those. */
import type { EventEmitter } from "node:events";
import type { AgentInputItem, GuardrailFunctionOutput, Handoff, MCPServer, RunContext } from "@openai/agents";
import { Failed, Rejected } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import type { Loop } from "./loop.ts";
import { durableModel } from "./model.ts";
import { isConstant, type SdkAgent, type SdkTool, sdk } from "./sdk.ts";
import { durableServer, durableTool } from "./tools.ts";

export class DurableAgents {
  /** What input guardrails get: the caller's new message or corrections, without what came before. */
  message: string | AgentInputItem[];
  readonly #loop: Loop;
  readonly #context: RunContext;
  readonly #copies = new Map<SdkAgent, SdkAgent>();

  constructor(loop: Loop, context: RunContext, message: string | AgentInputItem[]) {
    this.#loop = loop;
    this.#context = context;
    this.message = message;
  }

  copyOf(agent: SdkAgent): SdkAgent {
    const known = this.#copies.get(agent);
    if (known) return known;
    // `clone` would lose a subclass's methods, and log the constructor's warnings on each replay.
    const copy: SdkAgent = Object.create(agent);
    // Handoffs may form a cycle.
    this.#copies.set(agent, copy);
    const loop = this.#loop;
    const { model, tools, handoffs, mcpServers } = agent;
    return Object.assign(copy, this.#callbacks(agent), this.#guardrails(agent), {
      model: typeof model === "string" ? model : durableModel(model, loop),
      tools: tools.map((tool) => (tool.type === "function" ? durableTool(tool as SdkTool, agent, loop) : tool)),
      handoffs: handoffs.map((next) => (next instanceof sdk.Handoff ? this.#handoff(next, agent) : this.copyOf(next))),
      mcpServers: mcpServers.map((server): MCPServer => durableServer(server, agent, loop, this.#context)),
      getMcpTools: async (context: RunContext) =>
        (await agent.getMcpTools.call(copy, context)).map((tool) => durableTool(tool as SdkTool, agent, loop)),
      emit: (event: string, ...values: unknown[]) => this.#emit(agent, event, values),
    });
  }

  #callbacks(agent: SdkAgent): Partial<SdkAgent> {
    const loop = this.#loop;
    const { instructions, prompt, toolUseBehavior } = agent;
    const callbacks: Partial<SdkAgent> = {};
    if (typeof instructions === "function")
      callbacks.instructions = (context) => loop.callback("instructions", () => instructions(context, agent));
    if (typeof prompt === "function")
      callbacks.prompt = (context) => loop.callback("prompt", () => prompt(context, agent));
    if (typeof toolUseBehavior === "function")
      callbacks.toolUseBehavior = (...given) => loop.callback("toolUseBehavior", () => toolUseBehavior(...given));
    return callbacks;
  }

  /** A guardrail's `outputInfo` may quote what it stopped, so the caller is told only its name. */
  #guardrails(agent: SdkAgent): Partial<SdkAgent> {
    const loop = this.#loop;
    const check = async (
      name: string,
      index: number,
      execute: () => Promise<GuardrailFunctionOutput>,
      tripped: () => Error,
    ): Promise<GuardrailFunctionOutput> => {
      const trips = await loop.callback(
        `guardrail ${name}`,
        async () => Boolean((await execute()).tripwireTriggered),
        index,
      );
      return trips ? loop.tools.end(tripped()) : { tripwireTriggered: false, outputInfo: undefined };
    };
    return {
      inputGuardrails: agent.inputGuardrails.map((guardrail, index) => ({
        name: guardrail.name,
        // No text is streamed and no tool runs before the verdict.
        runInParallel: false,
        execute: (given) =>
          check(
            guardrail.name,
            index,
            () => guardrail.execute({ ...given, agent, input: this.message }),
            () => new Rejected(`The guardrail ${quote(String(guardrail.name))} refused the message.`),
          ),
      })),
      outputGuardrails: agent.outputGuardrails.map((guardrail, index) => ({
        name: guardrail.name,
        execute: (given) =>
          check(
            guardrail.name,
            index,
            () => guardrail.execute({ ...given, agent }),
            () => new Failed(`The guardrail ${quote(String(guardrail.name))} withheld the answer.`),
          ),
      })),
    };
  }

  #handoff(handoff: Handoff, from: SdkAgent): Handoff {
    const loop = this.#loop;
    const { toolName, agentName } = handoff;
    const next = this.copyOf(handoff.agent as SdkAgent);
    const isEnabled: Handoff["isEnabled"] = ({ runContext }) =>
      loop.callback(`isEnabled ${toolName}`, async () => Boolean(await handoff.isEnabled({ runContext, agent: from })));
    const invoke = async (context: RunContext, input: string): Promise<void> => {
      if ((await handoff.onInvokeHandoff(context, input)) !== handoff.agent)
        throw new Failed(`The handoff ${quote(toolName)} chose another agent than its own. Give each agent a handoff.`);
    };
    return handoff.clone({
      agent: next as Handoff["agent"],
      agentName,
      isEnabled: isConstant(handoff.isEnabled) ? handoff.isEnabled : isEnabled,
      async onInvokeHandoff(context, input) {
        await loop.callback(toolName, () => invoke(context, input));
        return next as Handoff["agent"];
      },
    });
  }

  #emit(agent: SdkAgent, event: string, values: unknown[]): boolean {
    if (event === "agent_start") this.#loop.isGuarded = agent.outputGuardrails.length > 0;
    const { eventEmitter } = agent as unknown as { eventEmitter: EventEmitter };
    // A tool's events are sent from inside its step, after any approval.
    if (event.startsWith("agent_tool_") || eventEmitter.listenerCount(event) === 0) return false;
    const given = values.map((value) => [...this.#copies].find(([, copy]) => copy === value)?.[0] ?? value);
    this.#loop.hook(event, () =>
      Promise.all(eventEmitter.rawListeners(event).map((listener) => listener.apply(eventEmitter, given))),
    );
    return true;
  }
}
