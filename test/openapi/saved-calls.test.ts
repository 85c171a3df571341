import { describe, expect, test } from "vitest";
import { addOperation, newSpec, updateCall, updateDocumentation } from "../../src/openapi/edit.ts";
import { llmMarkdown } from "../../src/openapi/llm.ts";
import { readSpec } from "../../src/openapi/read.ts";
import { docsSite } from "../../src/openapi/site.ts";
import { httpRequestOf } from "../../src/protocol/calls/call.ts";
import { parseExact } from "../../src/protocol/exact-json.ts";
import { message, restCall } from "./documents.ts";

const KEY = `sk-${"a1".repeat(12)}`;

describe.each(["api.yaml", "api.json"])("in %s", (name) => {
  const callWith = (metadata) => ({ ...restCall(), body: { ...message("Hi"), metadata: parseExact(metadata) } });
  const sent = (text) => httpRequestOf(readSpec(text, name).operations[0].call).body;

  test("an example keeps its digits, and an edit of the last one counts", () => {
    const numbers = (last) => `{"id":123456789012345678${last},"all":[1.0,1e3,0.10],"token":"ETH"}`;
    const { text, id } = addOperation(newSpec(name), callWith(numbers(9)));
    expect(sent(text)).toContain(numbers(9));
    expect(llmMarkdown(readSpec(text, name))).toContain(numbers(9));
    expect(updateCall(text, id, callWith(numbers(9)))).toBe(text);
    expect(updateCall(text, id, callWith(numbers(8)))).toBe(text.replace(/6789\b/, "6788"));
    expect(sent(updateDocumentation(text, id, { summary: "New" }))).toContain(numbers(9));
  });

  test("no text or schema of an operation gets a key", () => {
    const words = { summary: `Ask ${KEY}`, description: `Send ${KEY}`, requestSchema: { description: KEY } };
    const { text, id } = addOperation(newSpec(name), restCall(), words);
    const edited = updateDocumentation(text, id, { description: `Or ${KEY}`, responseSchema: { default: KEY } });
    expect([text.includes("Send ***"), edited.includes("Or ***")]).toEqual([true, true]);
    expect(text + edited).not.toContain("a1a1");
  });

  test("an operation names the credential that its agent takes, and only paths that exist", () => {
    const takes = (scheme) => ({ securitySchemes: { key: scheme }, security: [{ key: [] }] });
    const kinds = [
      undefined,
      takes({ type: "apiKey", in: "header", name: "X-Key" }),
      takes({ type: "http", scheme: "basic" }),
    ];
    const text = kinds.reduce((rest, takes) => addOperation(rest, { ...restCall(), takes }).text, newSpec(name));
    const spec = readSpec(text, name);
    expect(spec.findings).toEqual([]);
    expect(llmMarkdown(spec).match(/(?<=Credential: `)[^`]+/g)).toEqual([
      "none",
      "X-Key: $A2A_TOKEN",
      "Authorization: Basic $A2A_TOKEN",
    ]);
    const [open, keyed] = spec.operations.map(({ id }) => updateCall(text, id, { ...restCall(), takes: kinds[2] }));
    expect([llmMarkdown(readSpec(open, name)).includes("`none`"), keyed]).toEqual([false, text]);
    expect(llmMarkdown(spec)).toMatch(/Request: `POST \S+\/message:send`/);
    expect(llmMarkdown(spec) + docsSite(spec)).not.toMatch(/Bearer|\/a2a\/send|Endpoint/);
  });
});
