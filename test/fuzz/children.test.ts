/** Whatever a child answers, its parent ends or asks, and its server logs no failure. */
import fc from "fast-check";
import { test } from "vitest";
import { mockChild } from "../delegation/support.ts";
import { gatewayOf } from "../gateway/support.ts";
import { userMessage } from "../support/rpc.ts";
import { INTERFACES } from "./support/cards.ts";
import { mutatedReplies } from "./support/replies.ts";
import { expectNoFailureIn, fuzz } from "./support/runs.ts";

test("an upstream's replies, as a task that stands in for it or delegates to it reads them", async () => {
  const child = await mockChild({
    SendStreamingMessage(call) {
      const texts = JSON.parse(call.params.message.parts[0].text);
      call.send(200, texts.map((text) => `data: ${text}\n\n`).join(""), { "content-type": "text/event-stream" });
    },
    // A child that is left at work has forgotten its task.
    other: (call) => call.error(-32001),
  });
  const gateway = await gatewayOf({ agents: { up: { url: child.url }, all: { group: ["up"] } } });
  const callers = { up: gateway.at("up"), all: gateway.at("all") };
  const one = fc.tuple(mutatedReplies(INTERFACES[0]), fc.noBias(fc.constantFrom("up", "all")));
  const stateAfter = async ([texts, agent]) =>
    (await callers[agent].call("SendMessage", { message: userMessage(JSON.stringify(texts)) })).task?.status.state;
  const reaches = ["TASK_STATE_COMPLETED", "TASK_STATE_FAILED", "TASK_STATE_INPUT_REQUIRED"];
  // Many at a time, as some wait out a backoff.
  await fuzz(fc.array(one, { minLength: 40, maxLength: 40 }), { runs: 1, reaches }, async (cases) => {
    const states = await Promise.all(cases.map(stateAfter));
    expectNoFailureIn(gateway.logs);
    return states;
  });
});
