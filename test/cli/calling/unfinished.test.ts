import { expect, test } from "vitest";
import { agentMessage, cardAt, mockServer, task } from "../../client/support/mock.ts";
import { errand } from "../../support/process.ts";

test("a Message after which the task never ends is printed, and is no success", async () => {
  const { url } = await mockServer((call) => {
    if (call.method.startsWith("GET")) return call.send(200, cardAt(call.origin));
    if (call.method !== "SendStreamingMessage") return call.result(task("WORKING"));
    return call.events({ task: task("WORKING") }, { message: agentMessage("On it") }).end();
  });
  const { code, stdout, stderr } = await errand(["send", url, "go"]).exited;
  expect([code, stdout]).toEqual([1, "On it"]);
  expect(stderr).toContain(`errand task watch ${url} t1`);
});
