/**
 * The agent that the A2A compatibility kit tests: see docs/internals/conformance.md.
 * The kit names the behaviour it wants in the prefix of each message's id.
 */
import {
  type Agent,
  type AgentDefinition,
  type Content,
  defineAgent,
  type Input,
  Rejected,
  type TaskContext,
} from "errand";

type Scenario = (task: TaskContext) => Promise<Content | undefined>;

const FILE = { filename: "output.txt", mediaType: "text/plain" };
const INLINE_FILE = { ...FILE, raw: Buffer.from("Generated file content").toString("base64") };
const RESUBSCRIBE = "test-resubscribe-message-id";

/** The first match wins, so a prefix goes before any shorter one that it starts with. */
const SCENARIOS: readonly (readonly [prefix: string, scenario: Scenario])[] = [
  ["tck-artifact-text", async () => "Generated text content"],
  ["tck-artifact-file-url", async () => ({ ...FILE, url: "https://files.invalid/output.txt" })],
  ["tck-artifact-file", async () => INLINE_FILE],
  ["tck-artifact-data", async () => ({ data: { key: "value", count: 42 } })],
  ["tck-stream-artifact-text", streamChunks("Streamed text content")],
  ["tck-stream-artifact-file", streamChunks(INLINE_FILE)],
  ["tck-stream-artifact-chunked", streamChunks("chunk-1 ", "chunk-2")],
  ["tck-delayed-complete", workFor("2s")],
  [RESUBSCRIBE, workFor("4s")],
  ["tck-reject-task", () => Promise.reject(new Rejected("rejected"))],
];

function streamChunks(...chunks: Content[]): Scenario {
  return async (task) => {
    await task.artifact("output", () => chunks);
    return undefined;
  };
}

function workFor(duration: `${number}s`): Scenario {
  return async (task) => {
    await task.sleep("work", duration);
    return `Worked for ${duration}`;
  };
}

function asksFor({ message }: Input<unknown>, prefix: string): boolean {
  return message.messageId.startsWith(prefix);
}

function reply(input: Input): Content | undefined {
  return asksFor(input, "tck-message-response") ? "Direct message response" : undefined;
}

/** The latest message picks the scenario, so a follow-up can keep a paused task waiting or end it. */
async function run(task: TaskContext): Promise<Content | undefined> {
  let latest: Input<unknown> = task.input;
  while (asksFor(latest, "tck-input-required")) latest = await task.ask("more", "What next?");
  const [, scenario] = SCENARIOS.find(([prefix]) => asksFor(latest, prefix)) ?? [];
  return scenario ? scenario(task) : "Hello from TCK";
}

/** The 0.3 suite continues and cancels the tasks of ordinary messages, so those never end by themselves. */
async function runUnfinished(task: TaskContext): Promise<Content | undefined> {
  if (asksFor(task.input, RESUBSCRIBE)) return run(task);
  for (;;) await task.ask("more", "What next?");
}

/** Some tests need a capability on and others need it off, so no one card serves them all. */
const CARDS = new Map<string, Partial<AgentDefinition>>([
  ["full", { extendedCard: { description: "Acts out the scenarios of the kit, on its extended card" } }],
  ["bare", { streaming: false, pushNotifications: false }],
  ["required-extension", { extensions: [{ uri: "urn:a2a:tck:required-extension", required: true }] }],
  // That suite sends no credentials and wants an extended card refused without them, so this card has none.
  ["0.3", { extensions: [{ uri: "urn:errand:example", description: "Optional, with no effect" }], run: runUnfinished }],
]);

export function conformanceAgent(card: string): Agent {
  const differences = CARDS.get(card);
  if (!differences) throw new Error(`CONFORMANCE_CARD is "${card}". Use one of: ${[...CARDS.keys()].join(", ")}.`);
  return defineAgent({
    name: "Conformance",
    description: "Acts out the scenarios of the A2A compatibility kit",
    // The kit sends one messageId many times and means a new message by each.
    idempotency: false,
    reply,
    run,
    ...differences,
  });
}

export default conformanceAgent(process.env.CONFORMANCE_CARD ?? "full");
