/** Executors that know only the official SDK. */
import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent } from "@a2a-js/sdk/server";

export const EXTENSION = "https://example.com/citations/v1";

export const CARD = AgentCard.fromJSON({
  name: "Clerk",
  description: "Does as the test says",
  version: "2.1.0",
  capabilities: { streaming: true, extensions: [{ uri: EXTENSION }] },
  skills: [{ id: "clerk", name: "Clerk", description: "Clerical work" }],
});

/** A shorthand for the bus. A message's id is made of its text, so that two servers' results can be compared. */
export function publisher({ taskId, contextId, task }, bus) {
  const messageOf = (text, more) =>
    text && { messageId: `said ${text}`, contextId, role: "ROLE_AGENT", parts: [{ text }], ...more };
  const statusOf = (state, text, more) => ({
    state: `TASK_STATE_${state}`,
    message: messageOf(text, { taskId, ...more }),
  });
  const snapshot = (state, text, more) =>
    bus.publish(AgentEvent.task(Task.fromJSON({ id: taskId, contextId, status: statusOf(state, text), ...more })));
  return {
    snapshot,
    open: (more) => (task ? bus.publish(AgentEvent.task(task)) : snapshot("SUBMITTED", undefined, more)),
    reply: (text, more) => bus.publish(AgentEvent.message(Message.fromJSON(messageOf(text, more)))),
    status(state, text, { message, ...more } = {}) {
      const update = { taskId, contextId, status: statusOf(state, text, message), ...more };
      bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON(update)));
    },
    artifact(artifactId, part, { artifact, ...more } = {}) {
      const parts = [part].flat().map((one) => (typeof one === "string" ? { text: one } : one));
      const update = { taskId, contextId, artifact: { artifactId, parts, ...artifact }, ...more };
      bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(update)));
    },
  };
}

/** `work(out, context, bus)` is its `execute`. It notes its calls. */
export function executorOf(work, onCancel = () => {}) {
  const [calls, cancels] = [[], []];
  return {
    calls,
    cancels,
    async execute(context, bus) {
      calls.push(context);
      await work(publisher(context, bus), context, bus);
    },
    async cancelTask(taskId, bus) {
      cancels.push(taskId);
      const { contextId } = calls.find((call) => call.taskId === taskId) ?? {};
      publisher({ taskId, contextId }, bus).status("CANCELED", "Stopped");
      await onCancel(bus);
    },
  };
}

export const said = (message) => message.parts[0].content.value;
export const forever = () => new Promise(() => {});
