/** Every operation on every binding, by everyone who must get nothing from it. */
import { describe, expect, test } from "vitest";
import { BINDINGS, callerOf, readUntil, refusal } from "../bindings/support/callers.ts";
import { fetchWith } from "../bindings/support/http.ts";
import { startOidc } from "../support/oidc.ts";
import { authority } from "../support/pki.ts";
import { userMessage } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { ON_POSTGRES } from "../support/stores.ts";
import { agentOf, LOOPBACK, webhook } from "./support.ts";

const pki = authority();
const serverCertificate = pki.server();
const stranger = authority("Another authority").issue("ann");
const CLIENTS = {
  ann: { tenant: "acme", scopes: ["payroll"] },
  bob: { tenant: "acme", scopes: ["payroll"] },
  eve: { tenant: "globex", scopes: ["payroll"] },
  kim: { tenant: "acme" },
};
const certificates = Object.fromEntries(Object.keys(CLIENTS).map((name) => [name, pki.issue(name)]));

const payroll = agentOf({
  skills: [{ id: "pay", description: "Pays", scopes: ["payroll"] }],
  extendedCard: { skills: [{ id: "private-audit", description: "Audits", scopes: ["payroll"] }] },
  async run(task) {
    const earlier = await task.conversation();
    await task.artifact("slip", `${task.input.text} after ${JSON.stringify(earlier)}`);
    await task.approve("pay", `Pay ${task.input.text}?`);
  },
});

const answerTo = ({ id }) => ({ message: userMessage("yes", { taskId: id }) });
const ON_A_TASK = {
  "SendMessage (an answer)": (caller, task) => caller.call("SendMessage", answerTo(task)),
  "SendStreamingMessage (an answer)": (caller, { id }) => caller.stream("yes", { taskId: id }),
  GetTask: (caller, { id }) => caller.get(id),
  CancelTask: (caller, { id }) => caller.cancel(id),
  SubscribeToTask: (caller, { id }) => caller.subscribe(id),
  "SubscribeToTask (resumed)": (caller, { id }) => caller.subscribe(id, 1),
  CreateTaskPushNotificationConfig: (caller, { id }, url) =>
    caller.call("CreateTaskPushNotificationConfig", { taskId: id, id: "hook", url }),
  GetTaskPushNotificationConfig: (caller, { id }) =>
    caller.call("GetTaskPushNotificationConfig", { taskId: id, id: "hook" }),
  ListTaskPushNotificationConfigs: (caller, { id }) => caller.call("ListTaskPushNotificationConfigs", { taskId: id }),
  DeleteTaskPushNotificationConfig: (caller, { id }) =>
    caller.call("DeleteTaskPushNotificationConfig", { taskId: id, id: "hook" }),
};
const NO_TASK = "01900000-0000-7000-8000-000000000000";
const STATUS = {
  UNAUTHENTICATED: { JSONRPC: -32000, "HTTP+JSON": 401, GRPC: 16 },
  PERMISSION_DENIED: { JSONRPC: -32000, "HTTP+JSON": 403, GRPC: 7 },
  TASK_NOT_FOUND: { JSONRPC: -32001, "HTTP+JSON": 404, GRPC: 5 },
};

/** Each names the task's owner and then the intruder: as the claims of a token, or by a certificate. */
const ANN = { subject: "ann", tenant: "acme", scopes: ["payroll"] };
const INTRUDERS = [
  ["no credentials", "UNAUTHENTICATED", ANN, undefined],
  ["an expired token", "UNAUTHENTICATED", ANN, { ...ANN, lifetime: -60 }],
  ["a token for another audience", "UNAUTHENTICATED", ANN, { ...ANN, audience: "https://other.example" }],
  ["another subject", "TASK_NOT_FOUND", ANN, { ...ANN, subject: "bob" }],
  ["the same subject in another tenant", "TASK_NOT_FOUND", ANN, { ...ANN, tenant: "globex" }],
  ["a service that acts for the owner", "TASK_NOT_FOUND", ANN, { ...ANN, act: { sub: "bot" } }],
  ["the owner with the scope missing", "PERMISSION_DENIED", ANN, { ...ANN, scopes: [] }],
  ["a certificate of another authority", "UNAUTHENTICATED", certificates.ann, stranger],
  ["another subject's certificate", "TASK_NOT_FOUND", certificates.ann, certificates.bob],
  ["another tenant's certificate", "TASK_NOT_FOUND", certificates.ann, certificates.eve],
  ["the owner's certificate with the scope missing", "PERMISSION_DENIED", { ...ANN, subject: "kim" }, certificates.kim],
];

async function setUp(binding, ownerIs, otherIs) {
  const provider = await startOidc({ scopes: ["payroll"] });
  const server = await serveForTest(payroll, {
    ...LOOPBACK,
    oauth: { issuer: provider.issuer, audience: provider.audience, tenantClaim: "tenant" },
    tls: { ...serverCertificate, clientCa: pki.ca, clients: CLIENTS },
  });
  const credentials = async (who) => ({
    tls: { ca: pki.ca, ...(who?.cert && who) },
    token: who?.subject && (await provider.token(who)),
  });
  const shown = await credentials(otherIs);
  const owner = callerOf(binding, server, await credentials(ownerIs));
  const hook = await webhook(() => 410);
  const message = userMessage("private-salary");
  const taskPushNotificationConfig = { id: "hook", url: hook.url, token: "private-token" };
  const { task } = await owner.call("SendMessage", { message, configuration: { taskPushNotificationConfig } });
  await expect.poll(() => server.deadLetters()).toHaveLength(1);
  const overHttp = (path, body = undefined) =>
    fetchWith(shown.tls)(server.url + path, {
      method: body ? "POST" : "GET",
      headers: { "content-type": "application/json", ...(shown.token && { authorization: `Bearer ${shown.token}` }) },
      body: body && JSON.stringify(body),
    });
  return { server, owner, other: callerOf(binding, server, shown), task, message, hook, overHttp };
}

// A binding only translates, so one is enough to show what the other store lets through.
describe.each(ON_POSTGRES ? ["JSONRPC"] : BINDINGS)("on %s", (binding) => {
  test.each(INTRUDERS)("%s gets nothing, and changes nothing", async (_, code, ownerIs, otherIs) => {
    const { server, owner, other, task, message, hook, overHttp } = await setUp(binding, ownerIs, otherIs);
    const configs = await owner.call("ListTaskPushNotificationConfigs", { taskId: task.id });
    const seen = [];
    const refused = async (call, operation) => {
      const error = await refusal(call);
      seen.push({ ...error, message: error.message });
      expect(error, operation).toMatchObject({ code, status: STATUS[code][binding] });
      return JSON.stringify(seen.at(-1));
    };

    for (const [operation, attempt] of Object.entries(ON_A_TASK)) {
      const real = await refused(attempt(other, task, `${hook.url}/other`), operation);
      if (code === "PERMISSION_DENIED") continue;
      const absent = await refused(attempt(other, { id: NO_TASK }, hook.url), operation);
      expect(real.replaceAll(task.id, NO_TASK), operation).toBe(absent);
    }

    // The owner's very message again, and one that names the owner's context and task.
    const near = { contextId: task.contextId, referenceTaskIds: [task.id] };
    if (code === "TASK_NOT_FOUND") {
      expect(await other.list({ contextId: task.contextId })).toMatchObject({ tasks: [], totalSize: 0 });
      seen.push(await other.send("mine", near));
      seen.push(await readUntil(await other.stream("mine", near), (event) => event.artifactUpdate));
      expect((await other.call("SendMessage", { message })).task.id).not.toBe(task.id);
    } else {
      await refused(other.call("SendMessage", { message }), "SendMessage");
      await refused(other.stream("mine", near), "SendStreamingMessage");
    }
    if (code === "UNAUTHENTICATED") {
      await refused(other.list(), "ListTasks");
      await refused(other.call("GetExtendedAgentCard"), "GetExtendedAgentCard");
    } else if (code === "PERMISSION_DENIED") {
      expect(await other.list({ includeArtifacts: true })).toMatchObject({ tasks: [], totalSize: 0 });
      seen.push(await other.call("GetExtendedAgentCard"));
    }
    const letters = await overHttp("/dead-letters");
    seen.push(await letters.json(), await (await overHttp("/.well-known/agent-card.json")).json());
    expect(letters.ok && seen.at(-2)).toEqual(code !== "UNAUTHENTICATED" && { deadLetters: [] });
    const retried = await overHttp("/dead-letters/retry", { taskId: task.id, id: "hook" });
    expect(retried.status).toBe(STATUS[code]["HTTP+JSON"]);

    expect(JSON.stringify(seen)).not.toContain("private-");
    expect(await owner.get(task.id)).toEqual(task);
    expect(await owner.call("ListTaskPushNotificationConfigs", { taskId: task.id })).toEqual(configs);
    expect(hook.attempts).toHaveLength(1);
    expect(JSON.stringify(server.logs)).not.toMatch(/private-|eyJ/);
  });

  test.each([
    ["token", ANN],
    ["certificate", certificates.ann],
  ])("the same calls all succeed for the owner, by %s", async (_, who) => {
    const { other: ann, hook, overHttp } = await setUp(binding, ANN, who);
    expect((await (await overHttp("/dead-letters")).json()).deadLetters).toHaveLength(1);
    for (const [operation, attempt] of Object.entries(ON_A_TASK)) {
      const task = await ann.send("private-salary", {}, { taskPushNotificationConfig: { id: "hook", url: hook.url } });
      const result = await attempt(ann, task, hook.url);
      const first = JSON.stringify(result.next ? (await result.next()).value : result);
      expect(first, operation).toContain(operation.startsWith("Delete") ? "{}" : task.id);
    }
    expect((await ann.list()).totalSize).toBe(11);
    expect((await ann.call("GetExtendedAgentCard")).skills.map(({ id }) => id)).toEqual(["pay", "private-audit"]);
  });
});
