import { fromExecutor } from "errand/integrations";
import { expect, test, vi } from "vitest";
import { Overview } from "../../src/operator/queries.ts";
import { unavailable } from "../../src/protocol/errors.ts";
import { CARD, executorOf } from "../executor/executors.ts";
import { agentOf, operated } from "./support.ts";

const { prototype: overview } = Overview;

test("an export that fails does not look whole", async () => {
  const { ann, request, server } = await operated(agentOf("Desk", () => {}));
  for (let count = 0; count < 3; count++) await ann.send("go");
  const printed = vi.spyOn(console, "error");
  vi.spyOn(overview, "tasks").mockRejectedValueOnce(unavailable("The database is away."));
  const refused = await request("audit");
  expect([refused.status, await refused.json()]).toMatchObject([503, { error: { code: "UNAVAILABLE" } }]);

  vi.spyOn(overview, "replies").mockRejectedValueOnce(new Error("The disk is gone"));
  let text = "";
  const read = async ({ body }) => {
    for await (const chunk of body.pipeThrough(new TextDecoderStream())) text += chunk;
  };
  await expect(read(await request("audit"))).rejects.toThrow("terminated");
  const [{ reference, error }] = server.warnings;
  const lines = text.trim().split("\n");
  expect([lines.length, error.message]).toEqual([7, "The disk is gone"]);
  expect(JSON.parse(lines.at(-1))).toEqual({
    error: { code: "INTERNAL_ERROR", message: expect.stringContaining(reference) },
  });
  expect(printed).not.toHaveBeenCalled();
});

test("the answer to a request for authorization is in no audit or log, as it may be the credential", async () => {
  const executor = executorOf((out, { task }) => out.snapshot(task ? "COMPLETED" : "AUTH_REQUIRED", "So"));
  const { ann, audit, server } = await operated(fromExecutor(executor, CARD), { captureContent: true });
  const { id } = await ann.send("go");
  await ann.send("s3cret", { taskId: id });
  expect((await audit(id))[1]).toMatchObject({ event: "answered", by: { subject: "ann" }, answer: [] });
  expect(JSON.stringify([await audit(id), server.logs])).not.toContain("s3cret");
});
