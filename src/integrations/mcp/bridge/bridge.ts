/** Serves an A2A agent as an MCP server: one tool for each skill, and three to check, answer and cancel tasks. */
import { McpServer, type ServerContext } from "@modelcontextprotocol/server";
import { within } from "../../../net/timeout.ts";
import type { AgentCard, AgentSkill } from "../../../protocol/card-types.ts";
import { isObject } from "../../../protocol/json.ts";
import { SKILL_SCHEMAS_EXTENSION } from "../../../protocol/methods.ts";
import { ERRAND } from "../identity.ts";
import { answerArguments, argumentsOfSkill, cancelArguments, checkArguments, partsOf } from "./arguments.ts";
import { type Era, Host } from "./host.ts";
import { ANSWER, CANCEL, CHECK, nameTools } from "./names.ts";
import { type BridgeSettings, type Outcome, ToolCall } from "./tool-call.ts";

/** How long to wait at shutdown, so that a cancel that the host sent just before leaving can finish. */
const SHUTDOWN_GRACE_MS = 1500;
const MAX_EXAMPLES = 5;

export class Bridge {
  readonly #settings: BridgeSettings;
  /** The skills, by tool name. */
  readonly #skills: Map<string, AgentSkill>;
  readonly #calls = new Set<Promise<unknown>>();

  constructor(settings: BridgeSettings) {
    this.#settings = settings;
    const { skills, name, description } = settings.card;
    const offered = skills.length > 0 ? skills : [{ id: name, name, description, tags: [] }];
    const byId = new Map(offered.map((skill) => [skill.id, skill]));
    const names = nameTools([...byId.keys()]);
    this.#skills = new Map([...byId].map(([id, skill]) => [names.get(id) ?? id, skill]));
  }

  get toolNames(): string[] {
    return [...this.#skills.keys(), CHECK, ANSWER, CANCEL];
  }

  /** Creates the MCP server for one connection. */
  server(era: Era): McpServer {
    const { card } = this.#settings;
    const server = new McpServer(
      { ...ERRAND, title: card.name },
      { capabilities: { tools: { listChanged: false } }, instructions: instructionsFor(card) },
    );
    const run = (context: ServerContext, work: (call: ToolCall) => Promise<Outcome>): Promise<Outcome> => {
      const outcome = work(new ToolCall(this.#settings, new Host(server, era, context)));
      this.#calls.add(outcome);
      return outcome.finally(() => this.#calls.delete(outcome));
    };

    for (const [name, skill] of this.#skills) {
      const modes = skill.inputModes?.length ? skill.inputModes : card.defaultInputModes;
      const inputSchema = argumentsOfSkill(modes, dataSchemaOf(card, skill));
      const id = card.skills.length > 0 ? skill.id : undefined;
      server.registerTool(
        name,
        { title: skill.name, description: describe(card, skill), inputSchema },
        (given, context) =>
          run(context, (call) => call.send(partsOf(given), { skill: id, contextId: given.contextId })),
      );
    }
    server.registerTool(
      CHECK,
      {
        title: "Check on a task",
        description: `Waits a while for a task of ${card.name}, and returns its result, its question, or that it is still at work.`,
        inputSchema: checkArguments,
        annotations: { readOnlyHint: true },
      },
      ({ taskId }, context) => run(context, (call) => call.check(taskId)),
    );
    server.registerTool(
      ANSWER,
      {
        title: "Answer a task's question",
        description: `Answers what a task of ${card.name} has asked, and waits for it again. An approval is the user's to give: the task's result says how. Never send a credential.`,
        inputSchema: answerArguments,
      },
      (given, context) => run(context, (call) => call.answer(given.taskId, partsOf(given), given.questionId)),
    );
    server.registerTool(
      CANCEL,
      { title: "Cancel a task", description: `Stops a task of ${card.name} for good.`, inputSchema: cancelArguments },
      ({ taskId, reason }, context) => run(context, (call) => call.cancel(taskId, reason)),
    );
    return server;
  }

  /** Waits briefly for the calls in progress to end. */
  settled(): Promise<void> {
    return within(SHUTDOWN_GRACE_MS, Promise.allSettled(this.#calls));
  }
}

function instructionsFor({ name, description }: AgentCard): string {
  const usage = `A call starts a task, which may outlast it or ask a question. Its result then says how to go on, with ${CHECK} or ${ANSWER}. Do not start the same work again.`;
  return `These tools hand work to the agent ${name}: ${description}\n\n${usage}`;
}

function describe(card: AgentCard, { description, examples = [] }: AgentSkill): string {
  const shown = examples.slice(0, MAX_EXAMPLES).map((example) => `\n- ${example}`);
  return `${description}\n\nA skill of the agent ${card.name}.${shown.length > 0 ? " Examples:" : ""}${shown.join("")}`;
}

function dataSchemaOf({ capabilities }: AgentCard, { id }: AgentSkill): unknown {
  const schemas = capabilities.extensions?.find(({ uri }) => uri === SKILL_SCHEMAS_EXTENSION)?.params?.schemas;
  return isObject(schemas) && Object.hasOwn(schemas, id) ? schemas[id] : undefined;
}
