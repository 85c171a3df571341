import { serve } from "errand";
import { fromHttpHandler } from "errand/integrations";
import { afterEach, expect, test, vi } from "vitest";
import { rpc } from "../support/rpc.ts";
import { serveForTest } from "../support/server.ts";
import { HANDLER_TOKEN, handlerFor, TOKEN } from "./support.ts";

const DESK = { name: "Desk", description: "Answers" };
afterEach(() => vi.unstubAllEnvs());

function setVariables(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
}

test.each([
  [{ HANDLER_URL: " " }, /^HANDLER_URL is not set/],
  [{ HANDLER_URL: "localhost:8080/?key=hush" }, /^HANDLER_URL must be an http or https URL/],
  [{ HANDLER_URL: "http://ann:hush@127.0.0.1/" }, /^HANDLER_URL must hold no user name or password/],
  [{ HANDLER_TOKEN: "hush" }, /^HANDLER_TOKEN must be at least 32 characters/],
  [{ HANDLER_TOKEN: `hush ${HANDLER_TOKEN}` }, /^HANDLER_TOKEN must be ASCII with no spaces/],
  [{ A2A_TOKEN: "hush".padEnd(31, "0") }, /^A2A_TOKEN must be at least 32 characters/],
  [{ PORT: "http" }, /^PORT is "http"/],
  [{ GRPC_PORT: "70000" }, /^GRPC_PORT is "70000"/],
  [{ PUBLIC_URL: "agents.example" }, /must be a URL that callers can reach.* Check PUBLIC_URL\.$/],
  [{ GRPC_PUBLIC_URL: "agents.example" }, /must be host:port.* Check GRPC_PUBLIC_URL\.$/],
  [{ CORS_ORIGINS: "*" }, /no wildcard\. Check CORS_ORIGINS\.$/],
  [{ TLS_CERT_FILE: "cert.pem" }, /key is required\. Check TLS_CERT_FILE and TLS_KEY_FILE\.$/],
  [{ TLS_CERT_FILE: "absent.pem", TLS_KEY_FILE: "key.pem" }, /certificate in absent\.pem cannot be read/],
  [{ SIGNING_JWK_FILE: "absent.jwk" }, /Cannot read absent\.jwk/],
])("%j stops the start, and no secret is repeated", async (variables, message) => {
  const { url } = await handlerFor();
  setVariables({ A2A_TOKEN: TOKEN, HANDLER_URL: url, HANDLER_TOKEN, PORT: "0", ...variables });
  const start = async () => (await serve(fromHttpHandler(DESK), { store: ":memory:" })).close();
  const error = await start().catch((error) => error);
  expect(error).toMatchObject({ code: "INVALID_OPTIONS", message: expect.stringMatching(message) });
  expect(error.message).not.toContain("hush");
});

test("HANDLER_TOKEN goes only to HANDLER_URL", async () => {
  const [own, other] = [await handlerFor(), await handlerFor()];
  setVariables({ HANDLER_URL: `${own.url}a?b=c\r\n`, HANDLER_TOKEN: `${HANDLER_TOKEN}\r\n` });
  const server = await serveForTest([fromHttpHandler(DESK), fromHttpHandler({ ...DESK, id: "other", url: other.url })]);
  for (const { url } of server.agents) await rpc(url).send("Hi");
  expect(own.calls).toMatchObject([{ url: "/a?b=c", headers: { authorization: `Bearer ${HANDLER_TOKEN}` } }]);
  expect(other.calls.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test.each([
  [{ durabel: true }, 'has no option "durabel"'],
  [{ run: () => "Hi" }, 'has no option "run"'],
  [{ concurrency: 0 }, "concurrency must be"],
  [{ callTimeout: 0 }, "callTimeout must be more than 0"],
  [{ token: "" }, "The handler's token must be at least 32"],
  [{ description: undefined }, "description is required"],
])("the options %j are refused by name", (options, message) => {
  expect(() => fromHttpHandler({ ...DESK, url: "http://localhost/", ...options })).toThrow(message);
});
