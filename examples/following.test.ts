import { connect, createPushReceiver, defineAgent } from "errand";
import { expect, test } from "vitest";
import { listen } from "../test/client/support/sockets.ts";
import { gate, serveForTest } from "../test/support/server.ts";
import { blocking, byPush, polling, streaming } from "./following.ts";

test("all four ways give the result, each by its own operations", async () => {
  let opened = Promise.resolve();
  const writer = defineAgent({
    name: "Writer",
    description: "Writes two words",
    async run(task) {
      await task.artifact("text", async function* () {
        await opened;
        yield* ["Dear ", task.input.text];
      });
    },
  });
  const server = await serveForTest(writer, { allowOutbound: ["127.0.0.1"] });
  const agent = await connect(server.url);
  const methods = () => [...new Set(server.logs.splice(0).flatMap(({ method }) => method ?? []))];

  expect([await blocking(agent, "Ada"), methods()]).toEqual(["Dear Ada", ["SendMessage"]]);

  let shown = "";
  const { text } = await streaming(agent, "Bo", (chunk) => {
    shown += chunk;
  });
  expect([text, shown, methods()[0]]).toEqual(["Dear Bo", "Dear Bo", "SendStreamingMessage"]);

  const door = gate();
  opened = door.opened;
  const polled = polling(agent, "Cy");
  await expect.poll(() => server.logs.some(({ method }) => method === "GetTask")).toBe(true);
  door.open();
  expect([(await polled).text, methods()]).toEqual(["Dear Cy", ["SendMessage", "GetTask"]]);

  const heard = [];
  const hook = await listen((request, response) => receiver.handler(request, response));
  const receiver = createPushReceiver({ url: hook.url, agent, onNotification: ({ event }) => void heard.push(event) });
  expect((await byPush(agent, "Di", receiver)).text).toBe("Dear Di");
  await expect.poll(() => heard.at(-1)?.statusUpdate?.status.state).toBe("TASK_STATE_COMPLETED");
});
