import * as react6 from "@ai-sdk/react";
import * as ai6 from "ai";
import * as ai7 from "ai-7";
import * as react7 from "ai-7-react";
import { a2aChatTransport } from "errand/ai-sdk/chat";
import { onTestFinished } from "vitest";

/** `open` makes a chat as `useChat` does. Another with the same id stands for the page after a reload. */
export const VERSIONS = [
  [6, ai6, react6],
  [7, ai7, react7],
].map(([version, ai, { Chat }]) => ({
  version,
  ai,
  open(url, { options = {}, transport = a2aChatTransport(url, options), ...init } = {}) {
    const sendAutomaticallyWhen = ai.lastAssistantMessageIsCompleteWithApprovalResponses;
    const chat = new Chat({ id: "chat-1", transport, sendAutomaticallyWhen, ...init });
    onTestFinished(() => chat.stop());
    return chat;
  },
}));

/** The text of each message. */
export const texts = ({ messages }) =>
  messages.map(({ parts }) => parts.map((part) => (part.type === "text" ? part.text : "")).join(""));
export const tools = ({ messages }) =>
  messages.flatMap(({ parts }) => parts.filter(({ type }) => type === "dynamic-tool"));
export const about = (chat) => chat.lastMessage.metadata?.a2a;
/** The messages as an app stores them. */
export const saved = ({ messages }) => JSON.parse(JSON.stringify(messages));
