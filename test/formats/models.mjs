// The model-driven agents in features.*.zip. Each framework's adapter stores calls and earlier turns in its own form.
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { tool as graphTool } from "@langchain/core/tools";
import { interrupt } from "@langchain/langgraph";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { Agent, tool as openAiTool, setTracingDisabled } from "@openai/agents";
import { tool } from "ai";
import { fromAiSdk } from "errand/ai-sdk";
import { fromLangGraph } from "errand/langgraph";
import { fromOpenAiAgent } from "errand/openai-agents";
import { z } from "zod";

export const FRAMEWORKS = ["ai-sdk", "openai-agents", "langgraph"];

const schema = z.object({ amount: z.number() });
const CALL = { id: "call-1", name: "refund", args: { amount: 11 } };

setTracingDisabled(true);

export function modelAgents(effect, approval) {
  return [aiSdkAgent, openAiAgent, graphAgent].map((make, index) => {
    const id = FRAMEWORKS[index];
    /** The model: it calls the tool when it is asked to, and otherwise counts the messages that it was given. */
    const decide = async (messages) => {
      await effect(`${id} model given ${messages.length}`);
      return JSON.stringify(messages.at(-1)).includes("Refund it") ? undefined : `${messages.length} messages`;
    };
    const refund = ({ amount }) => effect(`${id} refund ${amount}`);
    return make(decide, refund, { id, name: id, description: "Has stored tasks", approval });
  });
}

function aiSdkAgent(decide, refund, card) {
  const usage = { inputTokens: { total: 10 }, outputTokens: { total: 5 } };
  const doStream = async ({ prompt }) => {
    const delta = await decide(prompt);
    const parts = delta
      ? ["start", "delta", "end"].map((stage) => ({ type: `text-${stage}`, id: "text", delta }))
      : [{ type: "tool-call", toolCallId: CALL.id, toolName: CALL.name, input: JSON.stringify(CALL.args) }];
    const finishReason = { unified: delta ? "stop" : "tool-calls" };
    return { stream: ReadableStream.from([...parts, { type: "finish", finishReason, usage }]) };
  };
  const model = { specificationVersion: "v3", provider: "script", modelId: "script", supportedUrls: {}, doStream };
  const tools = { refund: tool({ inputSchema: schema, needsApproval: true, execute: refund }) };
  return fromAiSdk({ ...card, model, tools });
}

function openAiAgent(decide, refund, { name, ...card }) {
  const usage = { requests: 1, inputTokens: 10, outputTokens: 5, totalTokens: 15 };
  const model = {
    async *getStreamedResponse({ input }) {
      const text = await decide([input].flat());
      const item = text
        ? { type: "message", role: "assistant", content: [{ type: "output_text", text }] }
        : { type: "function_call", callId: CALL.id, name: CALL.name, arguments: JSON.stringify(CALL.args) };
      if (text) yield { type: "output_text_delta", delta: text };
      yield { type: "response_done", response: { id: "response", usage, output: [{ ...item, status: "completed" }] } };
    },
  };
  const about = { name: "refund", description: "Refunds", parameters: schema };
  const tools = [openAiTool({ ...about, needsApproval: true, execute: refund })];
  return fromOpenAiAgent(new Agent({ name, model, tools }), card);
}

function graphAgent(decide, refund, card) {
  class Model extends BaseChatModel {
    _llmType() {
      return "script";
    }
    bindTools() {
      return this;
    }
    async _generate(messages) {
      const text = (await decide(messages.map(({ content }) => content))) ?? "";
      return { generations: [{ text, message: new AIMessage({ content: text, tool_calls: text ? [] : [CALL] }) }] };
    }
  }
  const askFirst = (input) => (interrupt("Refund it?", { responseSchema: z.boolean() }) ? refund(input) : "Declined");
  const tools = [graphTool(askFirst, { name: "refund", schema })];
  return fromLangGraph(createReactAgent({ llm: new Model({}), tools }), card);
}
