/** A chat page as a user would write it. The query has the agent's URL, and where earlier messages come from. */
import { useChat } from "@ai-sdk/react";
import { lastAssistantMessageIsCompleteWithApprovalResponses } from "ai";
import { a2aChatTransport } from "errand/ai-sdk/chat";
import { createElement as h, StrictMode, useEffect } from "react";
import { createRoot } from "react-dom/client";

const query = new URLSearchParams(location.search);
const [id, agent] = [query.get("id"), query.get("agent")];

function Part({ part, respond }) {
  if (part.type === "text") return h("span", { className: "text" }, part.text);
  if (part.type !== "dynamic-tool") return null;
  const approve = () => respond({ id: part.approval.id, approved: true });
  return h(
    "div",
    { className: "tool" },
    `${part.toolName} ${JSON.stringify(part.input)} ${part.state}`,
    part.state === "approval-requested" && h("button", { type: "button", onClick: approve }, "Approve"),
  );
}

function Chat({ earlier }) {
  const { messages, status, error, sendMessage, addToolApprovalResponse } = useChat({
    id,
    messages: earlier,
    transport: a2aChatTransport(agent),
    resume: true,
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
  });
  useEffect(() => sessionStorage.setItem(id, JSON.stringify(messages)), [messages]);
  const show = (part, key) => h(Part, { key, part, respond: addToolApprovalResponse });
  return h(
    "main",
    null,
    messages.map((message) => h("section", { key: message.id, className: message.role }, message.parts.map(show))),
    h("form", { action: (form) => void sendMessage({ text: form.get("text") }) }, h("input", { name: "text" })),
    h("output", null, error?.message ?? status),
  );
}

const SOURCES = {
  nowhere: () => [],
  storage: () => JSON.parse(sessionStorage.getItem(id) ?? "[]"),
  agent: () => a2aChatTransport(agent).loadMessages(id),
};
const earlier = await SOURCES[query.get("from")]();
createRoot(document.getElementById("root")).render(h(StrictMode, null, h(Chat, { earlier })));
