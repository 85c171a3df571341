import { expect, test } from "vitest";
import { resultText } from "../delegation/support.ts";
import { gatewayOf, tokenOf, upstreamOf, withTokens } from "./support.ts";

test("the operator can approve a request on the console port, and finds that in the task's audit", async () => {
  const { url, heard } = await upstreamOf();
  const file = {
    agents: { up: { url, approval: { by: "managers" } } },
    callers: withTokens({ ann: {}, max: { scopes: ["managers"] } }),
  };
  const gateway = await gatewayOf(file, { consolePort: 0, adminToken: tokenOf("admin") });
  const ann = gateway.at("up", "ann");
  const { id, status } = await ann.send("job");
  expect(heard).toEqual([]);

  const headers = { authorization: `Bearer ${tokenOf("admin")}`, "content-type": "application/json" };
  const api = (path, init = {}) => fetch(`${gateway.consoleUrl}/api/tasks/${id}/${path}`, { headers, ...init });
  const body = JSON.stringify({ questionId: status.message.metadata.questionId, data: { approved: true } });
  expect((await api("answer", { method: "POST", body })).status).toBe(200);
  expect(resultText(await ann.until(id, "COMPLETED"))).toBe("Done: job");
  const audit = await (await api("audit")).text();
  for (const word of ["approval by managers", '"operator"', heard[0].id]) expect(audit).toContain(word);
  expect(audit).not.toContain('"agent":""');
});
