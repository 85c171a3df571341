import { expect, test } from "vitest";
import { maskSecrets } from "./secrets.ts";

/** Put together here, so that no scanner takes this file for a leak. */
const NOISE = "q7Zx".repeat(6);

test.each([
  [{ url: `https://ada:${NOISE}@tides.example/` }, { url: "https://***@tides.example/" }],
  [{ url: `https://${NOISE}@tides.example/` }, { url: "https://***@tides.example/" }],
  [
    { url: `https://tides.example/?port=brest&access_token=${NOISE}` },
    { url: "https://tides.example/?port=brest&access_token=***" },
  ],
  [{ note: `Send Bearer ${NOISE} with it` }, { note: "Send Bearer *** with it" }],
  [{ note: `Use sk-${NOISE}.` }, { note: "Use ***." }],
  [{ note: `eyJ${NOISE}.eyJ${NOISE}.${NOISE}` }, { note: "***" }],
  [{ note: `-----BEGIN ${"PRIVATE"} KEY-----\n${NOISE}` }, { note: "***" }],
  [{ client_secret: "swordfish" }, { client_secret: "***" }],
  [{ headers: { "X-Api-Key": NOISE } }, { headers: { "X-Api-Key": "***" } }],
  [{ Authorization: "Basic YWRhOnN3b3JkZmlzaA==" }, { Authorization: "***" }],
  [{ [`ghp_${NOISE}`]: true }, { "***": true }],
])("the secret in %j is masked", (json, expected) => {
  const { masked, leaks } = maskSecrets(json);
  expect(masked).toEqual(expected);
  expect(leaks).toHaveLength(1);
  expect(JSON.stringify(leaks)).not.toContain(NOISE);
});

test.each([
  { apiKey: "YOUR_API_KEY" },
  { token: "<token>" },
  { token: "required" },
  { pageToken: NOISE },
  { password: { type: "string" } },
  { secret: "What the two sides share" },
  { scopes: { secret: "read-only" } },
  { note: "Bearer authentication-is-required" },
  { url: "https://tides.example/@ada?key=YOUR_API_KEY" },
  { url: "https://tides.example:8443/people/ada@tides.example" },
  { id: "risk-assessment-for-2027-deliveries" },
  { signatures: [{ protected: `eyJ${NOISE}`, signature: NOISE }] },
])("%j holds no secret", (json) => {
  expect(maskSecrets(json)).toMatchObject({ masked: json, leaks: [] });
});

test("a secret that is known by its field is masked wherever else it stands", () => {
  const { masked, redact } = maskSecrets({ description: `The key is ${NOISE}.`, params: { apiKey: NOISE } });
  expect(masked.description).toBe("The key is ***.");
  expect(redact(`Cannot reach /${NOISE}/rpc`)).toBe("Cannot reach /***/rpc");
});
