// An agent written for the official SDK alone. before.ts serves it with that SDK, and after.ts with Errand.
import { randomUUID } from "node:crypto";
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent, type AgentExecutor, type ExecutionEventBus, type RequestContext } from "@a2a-js/sdk/server";

export const card = AgentCard.fromJSON({
  name: "Shipping",
  description: "Prints a label, once it knows where the parcel goes",
  version: "1.0.0",
  supportedInterfaces: [{ url: "http://localhost:9999/rpc", protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
  capabilities: { streaming: true },
  defaultInputModes: ["text/plain"],
  defaultOutputModes: ["text/plain"],
  skills: [{ id: "label", name: "Label", description: "Prints a shipping label", tags: ["shipping"] }],
});

export class ShippingExecutor implements AgentExecutor {
  async execute({ taskId, contextId, task, userMessage }: RequestContext, bus: ExecutionEventBus): Promise<void> {
    const submitted = Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_SUBMITTED" } });
    bus.publish(AgentEvent.task(task ?? submitted));
    if (!task) return publishStatus(bus, { taskId, contextId }, "TASK_STATE_INPUT_REQUIRED", "Where to?");

    const [parcel, city] = [task.history[0], userMessage].map((message) => message?.parts[0]?.content?.value);
    const artifact = { artifactId: "label", name: "label", parts: [{ text: `${parcel}, to ${city}` }] };
    const update = TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact, lastChunk: true });
    bus.publish(AgentEvent.artifactUpdate(update));
    publishStatus(bus, { taskId, contextId }, "TASK_STATE_COMPLETED", "The label is printed");
  }

  async cancelTask(taskId: string, bus: ExecutionEventBus): Promise<void> {
    publishStatus(bus, { taskId }, "TASK_STATE_CANCELED", "Nothing was printed");
  }
}

function publishStatus(bus: ExecutionEventBus, ids: object, state: string, text: string): void {
  const message = { ...ids, messageId: randomUUID(), role: "ROLE_AGENT", parts: [{ text }] };
  bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...ids, status: { state, message } })));
}
