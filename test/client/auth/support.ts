import { onTestFinished, vi } from "vitest";
import { AUDIENCE, startOidc } from "../../support/oidc.ts";
import { serveForTest } from "../../support/server.ts";

export const ROUTES = [{ transport: "jsonrpc" }, { transport: "rest" }, { transport: "grpc" }, { a2aVersion: "0.3" }];

/** Says who calls, and with which scopes. */
export const WHO = {
  name: "Who",
  description: "Says who calls",
  skills: [
    { id: "read", name: "Read", description: "For every caller" },
    { id: "write", name: "Write", description: "For some", scopes: ["tasks:write"] },
  ],
  run: ({ caller }) => [caller.subject, ...[...caller.scopes].sort()].join(" "),
};

/** A provider, and an agent that takes its tokens. With `flows` the card lists those, and has no discovery URL. */
export async function guarded({ agent = WHO, flows = false, oidc: shared = undefined, oauth = {}, ...options } = {}) {
  const oidc = shared ?? (await startOidc());
  const { issuer, jwksUrl, tokenUrl, authorizationUrl, deviceAuthorizationUrl } = oidc;
  const listed = flows ? { jwksUrl, tokenUrl, authorizationUrl, deviceAuthorizationUrl } : {};
  const settings = { issuer, audience: AUDIENCE, scopes: ["tasks:read"], ...listed, ...oauth };
  const server = await serveForTest(agent, { oauth: settings, grpcPort: 0, ...options });
  return {
    ...server,
    oidc,
    issuer,
    grantTypes: () => oidc.grants.map(({ grant_type }) => grant_type.split(":").at(-1)),
  };
}

/** The two callbacks, each of which has a person sign in. */
export function person(oidc, choice = {}) {
  return {
    onDeviceCode: vi.fn(({ completeUrl }) => oidc.signIn(completeUrl, choice)),
    onAuthorize: vi.fn(({ url }) => oidc.signIn(url, choice)),
  };
}

/** Moves the clock of the client, the agent and the provider on. */
export function later(seconds) {
  if (!vi.isFakeTimers()) {
    vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
  }
  vi.setSystemTime(Date.now() + seconds * 1000);
}
