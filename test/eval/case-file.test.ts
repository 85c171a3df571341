import { join } from "node:path";
import { expect, test } from "vitest";
import { readCaseFile } from "../../src/cli/eval/case-file.ts";
import { unmet } from "../../src/cli/eval/expectations.ts";
import { folder } from "../cli/folder.ts";

const read = (content) => readCaseFile(join(folder({ "cases.yaml": content }), "cases.yaml"));
const START = "cases:\n  - name: A\n    send: Hi\n";
const GOOD = `${START}    expect:\n      text: é\n`;

test.each([
  [START, /:2: cases\[0\] has no expectation/],
  [`${START}    expect: {}`, /:4: .*expect is empty/],
  [`${START}    expect:`, /:4: .*expect must be an object/],
  [`${START}    expect:\n      text: {}`, /:5: .*text is empty/],
  [`${START}    expect:\n      text: ""`, /:5: .*must not be empty/],
  [`${START}    expect:\n      steps: []`, /:5: .*must not be empty/],
  [`${START}    expect:\n      state: completed\n      txet: a`, /:6: .*has no option "txet"/],
  [`${START}    expect:\n      text:\n        contains: a\n        has: a`, /:7: .*has no option "has"/],
  [`${START}    expect:\n      state: done`, /:5: .*must be one of completed/],
  [`${START}    expect:\n      text: 1.50`, /:5: .*put it in quotes/],
  [`${START}    expect:\n      text:\n        matches: "("`, /:6: .*is not a regular expression/],
  [`${START}    expect:\n      data:\n        schema: { name: string }`, /:6: .*is not a JSON Schema/],
  [`${START}    expect:\n      maxTime: 5`, /:5: .*with its unit/],
  [`${START}    expect:\n      maxCost: 5`, /:5: .*must name its unit/],
  [`${GOOD}    passRate: 80`, /:6: .*at most 1/],
  [`${GOOD}    script:\n      - answer: a\n      - reply: b`, /:8: .*script\[1\] must have one of send, answer/],
  [`${GOOD}    script:\n      - answer: a\n        event: b`, /:8: .*has no option "event"/],
  [`${GOOD}    script:\n      - answer: { amount: 5 }`, /:7: .*is not content/],
  [`${GOOD}    script:\n      - answer: { file: gone.pdf }`, /:7: .*gone.pdf, but it does not exist/],
  [`${GOOD}    script:\n      - correct: [Here, { file: . }]`, /:7: .*but it is no file/],
  [`${START}    expect:\n      text: Order #7 is paid`, /:5: YAML reads only "Order" here.*in quotes/],
  [`${GOOD}    send: Again`, /:6: This is not valid YAML. Map keys must be unique/],
  [`${GOOD}  - name: A\n    send: Hi\n    expect: { text: a }`, /:6: .*as on line 2/],
  [`${START}    expect:\n      text: *bold`, /:5: .*Put text that starts with \* in quotes/],
  [`${GOOD}---\n${GOOD}`, /:6: .*A second document/],
  [`\`\`\`yaml\n${GOOD}\`\`\``, /:1: .*Remove the Markdown fence/],
  [`agent:\u00a0a.ts\n${GOOD}`, /:1: .*no-break space/],
  ["cases: []", /:1: cases must have a case/],
  ["", /:1: The file must be an object/],
  [Buffer.from(GOOD, "latin1"), /in UTF-8/],
])("names the line of mistake %#", async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test.each([
  `\ufeff${GOOD}`,
  GOOD.replaceAll("\n", "\r\n"),
  `${GOOD.trimEnd()} # a note\n`,
  `# Note\r${GOOD.replaceAll("\n", "\r")}`,
])("reads a file as another editor saves it: %#", async (content) => {
  expect((await read(content)).suite).toEqual((await read(GOOD)).suite);
});

test("a no-break space that was pasted into a rule counts as a space", async () => {
  const { suite } = await read(`${START}    expect: { text: { notContains: so\u00a0sorry } }`);
  const run = { result: { state: "completed", text: "I am so sorry", status: "" }, cost: {} };
  expect(await unmet(suite.cases[0].expect, run, (value) => value)).toHaveLength(1);
});
