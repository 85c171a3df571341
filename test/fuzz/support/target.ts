/** The server that requests are thrown at. */
import { randomUUID } from "node:crypto";
import { Agent, request } from "node:http";
import fc from "fast-check";
import { expect, onTestFinished, vi } from "vitest";
import { OutboundGuard } from "../../../src/net/outbound/guard.ts";
import { ADMIN } from "../../operator/support.ts";
import { rpc, userMessage } from "../../support/rpc.ts";
import { serveForTest } from "../../support/server.ts";
import { spliced } from "./mutations.ts";
import { expectNoFailureIn } from "./runs.ts";
import { CONFIG, TRACEPARENT, WEBHOOK_HOST } from "./samples.ts";
import { oddText } from "./values.ts";

const skill = (id, more = {}) => ({ id, name: id, description: id, ...more });
const CLERK = {
  name: "Clerk",
  description: "Asks, replies or echoes",
  skills: [skill("any"), skill("typed", { schema: { type: "object", properties: { depot: { type: "string" } } } })],
  reply: ({ text, message }) => (text === "reply" ? message.parts : undefined),
  async run(task) {
    if (task.input.text === "ask") return { data: await task.approve("go", "Go?") };
    return task.input.message.parts;
  },
};

const HEADERS = {
  "a2a-version": "1.0",
  "a2a-extensions": "urn:errand:delegation:v1, urn:a",
  "last-event-id": "1",
  "content-type": "application/json; charset=utf-8",
  accept: "application/json",
  traceparent: TRACEPARENT,
  tracestate: "a=b",
};

/** Mostly none, and else one header with a value that is nearly right. */
export const oddHeaders = fc.oneof(
  { weight: 4, arbitrary: fc.constant({}) },
  fc.noBias(fc.constantFrom(...Object.keys(HEADERS))).chain((name) =>
    spliced(fc.constant(HEADERS[name]), oddText).map((value) => ({
      traceparent: TRACEPARENT,
      [name]: value.replace(/[^ -~]/g, "").slice(0, 2000),
    })),
  ),
);

export async function serveTarget() {
  // No fuzzed address is ever resolved or dialled: the policy admits one name, and deliveries to that end here.
  vi.spyOn(OutboundGuard.prototype, "request").mockResolvedValue({ status: 200, mediaType: "", bytes: Buffer.of() });
  const outbound = { strictOutbound: true, allowOutbound: [WEBHOOK_HOST] };
  const server = await serveForTest(CLERK, { ...outbound, grpcPort: 0, consolePort: 0, adminToken: ADMIN });
  const agent = new Agent({ keepAlive: true });
  onTestFinished(() => agent.destroy());
  const client = rpc(server.url);

  /** Unlike `fetch`, it sends the path as it is. Of a stream that may stay open it reads the `firstEvent` only. */
  const send = ({ origin = server.url, method = "POST", path, headers = {}, body = undefined, firstEvent = false }) =>
    new Promise((resolve, reject) => {
      const all = { "content-type": "application/json", "a2a-version": "1.0", ...headers };
      const sent = request(origin, { agent, method, path, headers: all }, async (response) => {
        let text = "";
        const streams = response.headers["content-type"] === "text/event-stream";
        for await (const piece of response.setEncoding("utf8").on("error", reject)) {
          text += piece;
          if (streams && firstEvent && text.endsWith("\n\n")) break;
        }
        const documents = streams ? Array.from(text.matchAll(/(?:^|\n)data: ([^\n]*)/g), ([, data]) => data) : [text];
        resolve({ status: response.statusCode, documents });
      });
      sent.on("error", reject).end(body);
    });

  const pausedTask = async () => {
    const params = { message: userMessage("ask"), configuration: { taskPushNotificationConfig: CONFIG } };
    const { documents } = await send({ path: "/rest/message:send", body: JSON.stringify(params) });
    return JSON.parse(documents[0]).task;
  };

  return {
    ...server,
    client,
    send,
    pausedTask,
    async fill(text) {
      const task = /\$task|\$question/.test(text) ? await pausedTask() : undefined;
      return text
        .replaceAll("$task", task?.id)
        .replaceAll("$question", task?.status.message.metadata.questionId)
        .replaceAll("$new", randomUUID());
    },
    expectNoError: () => expectNoFailureIn(server.logs),
    expectAnswers: async () => expect((await client.send("Hello")).status.state).toBe("TASK_STATE_COMPLETED"),
  };
}
