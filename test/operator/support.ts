import { expect } from "vitest";
import { BRISK } from "../delegation/support.ts";
import { rpc } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";

export { agentOf } from "../delegation/support.ts";

export const ADMIN = "admin".padEnd(32, "x");
const tokenOf = (name) => name.padEnd(32, "x");
export const bearer = (token) => ({ authorization: `Bearer ${token}` });

/** A refusal is thrown with its `status`, `code` and `message`. */
export function operatorAt(url, headers = {}) {
  const request = (path, body = undefined) =>
    fetch(`${url}/api/${path}`, {
      method: body === undefined ? "GET" : "POST",
      headers: { ...bearer(ADMIN), "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
    });
  const call = async (path, body = undefined) => {
    const response = await request(path, body);
    const answer = await response.json();
    if (!response.ok) throw Object.assign(new Error(), answer.error, { status: response.status });
    return answer;
  };
  return {
    request,
    call,
    ids: async (query = {}) =>
      (await call(`tasks?${new URLSearchParams({ previews: false, ...query })}`)).tasks.map(({ id }) => id),
    audit: async (id) => (await call(`tasks/${id}/audit`)).entries,
    spans: async (id, kind) => (await call(`tasks/${id}`)).timeline.filter((span) => span.kind === kind),
    until: (id, state) => expect.poll(async () => (await call(`tasks/${id}`)).task.state).toBe(`TASK_STATE_${state}`),
  };
}

/** A server with its operator, who is called Zoë, and the callers ann, bob and, of another tenant, cyd. */
export async function operated(agents, options = {}) {
  const tokens = {
    ann: tokenOf("ann"),
    bob: { secret: tokenOf("bob"), scopes: ["boss"] },
    cyd: { secret: tokenOf("cyd"), tenant: "other" },
  };
  const server = await serveForTest(agents, {
    ...BRISK,
    grpcPort: false,
    tokens,
    consolePort: 0,
    adminToken: ADMIN,
    ...options,
  });
  const as = (name, agent = undefined) =>
    rpc(agent ? `${server.url}/agents/${agent}` : server.url, bearer(tokenOf(name)));
  const operator = operatorAt(server.consoleUrl, { "errand-operator": encodeURIComponent("Zoë") });
  return { ...operator, server, as, ann: as("ann"), bob: as("bob") };
}

export const ZOE = { tenant: "default", subject: "operator:Zoë", operator: true };
