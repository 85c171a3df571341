// biome-ignore-all lint/suspicious/noTemplateCurlyInString: they are the file's variables
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { parseFile } from "../../src/integrations/gateway/file.ts";
import { jsonSchema } from "../../src/integrations/gateway/schema.ts";
import { Source } from "../../src/integrations/gateway/source.ts";
import { failure } from "../client/support/clients.ts";
import { resultText } from "../delegation/support.ts";
import { example } from "../manual/examples.ts";
import { ROOT } from "../support/process.ts";
import { gatewayOf, tokenOf, upstreamOf } from "./support.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
/** Three lines. None of these files gets as far as a request. */
const AGENT = "agents:\n  up:\n    url: http://127.0.0.1:1\n";
const SECRET = tokenOf("s3cret");
const ANN = `callers:\n  ann:\n    token: ${SECRET}\n`;

test.each([
  ["", "1: agents is required."],
  ["agents: {}", "1: agents must name an agent."],
  ["agents:\n  up: http://127.0.0.1:1", "2: agents.up must be an object (its options are: url, "],
  ["agents:\n  up/down:\n    url: http://127.0.0.1:1", "2: agents.up/down must have as its id only letters"],
  ["agents:\n  up:\n    url: localhost:1", "3: agents.up.url must be a URL such as"],
  [`agents:\n  up:\n    url: http://me:${SECRET}@127.0.0.1:1`, "3: agents.up.url must be a URL such as"],
  ["agents:\n  up:\n    timeout: 1h", "2: agents.up needs a url"],
  [`${AGENT}  Up:\n    url: http://127.0.0.1:1`, "4: agents.Up differs from up only in case"],
  [`${AGENT}  up:\n    url: http://127.0.0.1:1`, "4: This is not valid YAML. Map keys must be unique."],
  [`${AGENT}    timeout:\u00a01h`, "4: This line has a no-break space."],
  [`${AGENT}\u00a0 \u00a0 timeout: 1h`, "4: This line has a no-break space."],
  [`${AGENT}caller: {}`, '4: The file has no option "caller"'],
  [`${AGENT}    aproval: { by: caller }`, '4: agents.up has no option "aproval"'],
  [`${AGENT}    approval:`, "4: agents.up.approval must be an object (its options are: by, timeout, self)."],
  [
    `${AGENT}    skills:\n      pay:\n        approval:\n          by: caller\n          timout: 1h`,
    '8: agents.up.skills.pay.approval has no option "timout"',
  ],
  [
    `${AGENT}    skills:\n      pay:\n        approval: yes`,
    "6: agents.up.skills.pay.approval must be false, or an object",
  ],
  [`${AGENT}    timeout: 30`, "4: agents.up.timeout must be a time with its unit"],
  [`${AGENT}    budget: { usd: 1 }`, "4: agents.up.budget must have as its keys"],
  [`${AGENT}    auth: Bearer \${NO_SUCH_VARIABLE}`, "4: The variable NO_SUCH_VARIABLE is not set"],
  [`${AGENT}    auth: Bearer $TOKEN`, "4: Write a variable as ${NAME}"],
  [`${AGENT}    auth: Bearer \${TOKEN:-none}`, "4: Write a variable as ${NAME}"],
  [`${AGENT}    headers: { key: \${KEY} }`, "Inside { } or [ ], put a variable in quotes."],
  [`${AGENT}    auth: ${SECRET}`, "4: agents.up.auth must start with its scheme"],
  [`${AGENT}    auth: Bearer a\n    oauth: { clientId: b }`, "2: agents.up cannot be used: "],
  [`${AGENT}    signedBy: missing.json`, "4: agents.up.signedBy cannot be used: Cannot read"],
  [`${AGENT}    tls:\n      ca: missing.pem`, "5: agents.up.tls.ca cannot be used: ENOENT"],
  [`${AGENT}    rate: *fast`, "4: No anchor comes before this alias."],
  [`${AGENT}---\n${ANN}`, "4: This is not valid YAML. It has several documents."],
  [
    `${AGENT}  all:\n    group:\n      - up\n      - down`,
    '7: agents.all.group[1] names "down", which is not under agents (there are: up, all)',
  ],
  [`${AGENT}  all:\n    group: [up, all]`, "5: agents.all.group[1] names a group"],
  [`${AGENT}  all:\n    group: [up]\n    skills: {}`, "6: agents.all is a group, which has no skills"],
  [`${AGENT}${ANN}    agents: [up, down/pay]`, '7: callers.ann.agents[1] names "down"'],
  [`${AGENT}${ANN}    agents: [up/*]`, "7: callers.ann.agents[0] names no skill"],
  [`${AGENT}${ANN}    tenant: acne\ntenants: { acme: {} }`, '7: callers.ann is of the tenant "acne"'],
  [`${AGENT}${ANN}  bob:\n    token: ${SECRET}`, "7: callers.bob has the same secret as ann"],
  [`${AGENT}${ANN}  bob: { agents: [up] }`, "7: callers.bob has no credentials"],
  [`${AGENT}callers:\n  ann: { token: s3cret }`, "5: callers.ann.token must be at least 32 characters"],
  [`${AGENT}callers:\n  ann: { token:${SECRET} }`, '5: callers.ann has no option "token…"'],
  [`${AGENT}callers: {}`, "4: callers is empty"],
  [`${AGENT}tenants:\n  acme: { agents: [down] }`, '5: tenants.acme.agents[0] names "down"'],
  [`${AGENT}tenants:\n  acme: {}`, "4: tenants cannot be told apart, as there is no auth"],
  [
    `${AGENT}    approval:\n      by: mangers\n${ANN}    scopes: [managers]`,
    '5: agents.up.approval.by is the scope "mangers", which no caller has',
  ],
])("mistake %# stops the start, and is named with its line and without a secret", async (text, said) => {
  const { code, message } = await failure(gatewayOf(text));
  expect([code, message]).toEqual([
    "INVALID_OPTIONS",
    expect.stringContaining(/^\d/.test(said) ? `gateway.yaml:${said}` : said),
  ]);
  expect(message).not.toContain("s3cret");
});

test("all the mistakes are named at once, in the order of their lines", async () => {
  const { message } = await failure(gatewayOf(`tenants: { acme: { timeout: soon } }\n${AGENT}    rate: 5`));
  expect(message.match(/yaml:\d+/g)).toEqual(["yaml:1", "yaml:5"]);
});

test("a file with a BOM, CRLF, variables and anchors is read as it is meant", async () => {
  const { url } = await upstreamOf({}, { tokens: { gateway: SECRET } });
  vi.stubEnv("UP_URL", url);
  vi.stubEnv("UP_TOKEN", `${SECRET}\n`);
  const lines = [
    "agents:",
    "  a: &all",
    "    url: ${UP_URL} # ${UNSET}",
    "    auth: Bearer ${UP_TOKEN}",
    "  b:",
    "    <<: *all",
    "    a2aVersion: 0.3",
  ];
  const gateway = await gatewayOf(`\ufeff${lines.join("\r\n")}`);
  expect(resultText(await gateway.at("b").send("job"))).toBe("Done: job");
  expect(JSON.stringify(gateway.logs)).not.toContain(SECRET);
});

test("the JSON Schema that is shipped is the file's own; scripts/gateway-schema.mjs writes it", () => {
  expect(JSON.parse(read("docs/gateway.schema.json"))).toEqual(jsonSchema());
});

test("the example and the manual's whole files pass the schema and the checks", () => {
  const fits = new Ajv().compile(jsonSchema());
  const blocks = [
    example("docs/reference/gateway.md", "signedBy"),
    example("docs/guides/put-a-gateway-in-front.md", "orders:"),
  ];
  for (const text of [read("examples/gateway.yaml"), ...blocks]) {
    const env = Object.fromEntries([...text.matchAll(/\$\{(\w+)/g)].map(([, name]) => [name, tokenOf(name)]));
    expect([fits(parse(text)), fits.errors]).toEqual([true, null]);
    expect(parseFile(new Source("gateway.yaml", text), env).agents).toBeDefined();
  }
  expect(fits(parse(`${AGENT}    aproval: { by: caller }`))).toBe(false);
});
