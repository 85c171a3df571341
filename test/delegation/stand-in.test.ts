import { Rejected } from "errand";
import { expect, test } from "vitest";
import { STAND_IN } from "../../src/runtime/prepared-agent.ts";
import { userMessage } from "../support/rpc.ts";
import { agentOf, resultText, serving, statusText } from "./support.ts";

const uri = "https://example.com/ext/v1";

const front = agentOf("Front", {
  [STAND_IN]: true,
  extensions: [{ uri }],
  run: async (task) => void (await task.delegate("job", "back", task.input.message.parts)),
});

const back = agentOf("Back", {
  extensions: [{ uri }],
  reply: ({ text }, { extensions }) => (text === "hello" ? `Hello with ${extensions}` : undefined),
  async run(task) {
    if (task.input.text === "no") throw new Rejected("Not today");
    return `To ${(await task.ask("depot", "Which depot?")).text}`;
  },
});

test("a stand-in for an agent in the same server replies, asks and ends as that one does", async () => {
  const caller = await serving([front, back], { grpcPort: false });
  const { message } = await caller.call("SendMessage", { message: userMessage("hello") }, { "a2a-extensions": uri });
  expect(message.parts).toEqual([{ text: `Hello with ${uri}` }]);
  const rejected = await caller.send("no");
  expect([rejected.status.state, statusText(rejected)]).toEqual(["TASK_STATE_REJECTED", "Not today"]);
  const asking = await caller.send("ship");
  expect(statusText(asking)).toBe("Which depot?");
  expect(resultText(await caller.send("Hull", { taskId: asking.id }))).toBe("To Hull");
});
