import { cardAt, mockServer } from "../client/support/mock.ts";
import { openApp, serveBeside, workbenchForTest } from "./support.ts";

const JSON_TYPE = { "content-type": "application/json" };

/** A conversation with an agent that does not stream. A poll gets `agent.result`, which a message makes `agent.answer`: a result, its JSON, or a function of the message. */
export async function converse(context) {
  const agent = { result: undefined, answer: undefined };
  const mock = await mockServer((call) => {
    if (/^(SendMessage|message\/send)$/.test(call.method))
      agent.result = typeof agent.answer === "function" ? agent.answer(call.params.message) : agent.answer;
    if (call.method.startsWith("GET")) call.send(200, cardAt(call.origin, { capabilities: {} }));
    else if (!agent.result) call.send(503);
    else if (typeof agent.result === "string")
      call.send(200, `{"jsonrpc":"2.0","id":"${call.id}","result":${agent.result}}`, JSON_TYPE);
    else call.result(call.method === "GetTask" ? agent.result.task : agent.result);
  });
  const workbench = await workbenchForTest();
  const app = await openApp(context, workbench);
  await app.useCard(mock.url);
  await app.show("Conversation");
  const sent = () => mock.calls.findLast(({ method }) => method === "SendMessage").params.message;
  return { app, workbench, agent, mock, sent, last: app.page.locator(".round").last() };
}

/** A conversation with the first of these agents, which are served beside the workbench. */
export async function converseBeside(context, agents, options = {}) {
  const workbench = await workbenchForTest();
  const server = await serveBeside(workbench, agents, options);
  const app = await openApp(context, workbench);
  await app.click(agents[0].name);
  return { app, workbench, server, thread: app.region("Conversation") };
}
