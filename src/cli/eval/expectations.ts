/** Compares a run with what its case expects. Each function returns what is wrong, in a sentence for each. */
import { isDeepStrictEqual } from "node:util";
import { formatDuration } from "../../protocol/duration.ts";
import { isObject, quote } from "../../protocol/json.ts";
import type { EvalRun } from "../../testing/eval-check.ts";
import type { DataRule, Expectation, NamesRule, TextRule } from "./expectation-schema.ts";
import type { ChainActivity, Ran } from "./target.ts";

const MAX_SHOWN_LENGTH = 300;

export type Observed = Pick<EvalRun, "result" | "questions" | "cost" | "ms"> & { chain?: ChainActivity };
type Unmet = [field: keyof Expectation, message: string];
/** Writes a value into a message. */
type Show = (value: unknown) => string;

/** `mask` is applied before a value is shortened, as half a secret would not be found. */
export async function unmet(expect: Expectation, run: Observed, mask: (value: unknown) => unknown): Promise<Unmet[]> {
  const show: Show = (value) => {
    const json = JSON.stringify(mask(value)) ?? "missing";
    return json.length > MAX_SHOWN_LENGTH ? `${json.slice(0, MAX_SHOWN_LENGTH)}…` : json;
  };
  const { result, chain } = run;
  const found: Unmet[] = [];
  const add = (field: keyof Expectation, messages: string[]): void => {
    for (const message of messages) found.push([field, message]);
  };
  const state = `The state is ${result.state}${result.status && ` (${show(result.status)})`}`;
  if (expect.state && !expect.state.includes(result.state))
    add("state", [`${state}, not ${expect.state.join(" or ")}.`]);
  // Otherwise a crash would pass every rule that only forbids something.
  if (!expect.state && result.state === "failed")
    add("state", [`${state}. If that is intended, expect state: failed.`]);
  add("text", checkText("The text", result.text, expect.text, show));
  add("status", checkText("The status", result.status, expect.status, show));
  add("data", await checkData("The data", result.data, expect.data, show));
  for (const [name, { text, data }] of Object.entries(expect.artifacts ?? {})) {
    const artifact = Object.hasOwn(result.artifacts, name) ? result.artifacts[name] : undefined;
    if (artifact) {
      add("artifacts", checkText(`The text of ${quote(name)}`, artifact.text, text, show));
      add("artifacts", await checkData(`The data of ${quote(name)}`, artifact.data, data, show));
    } else
      add("artifacts", [`There is no artifact ${quote(name)}. There are: ${show(Object.keys(result.artifacts))}.`]);
  }
  if (expect.questions) add("questions", checkQuestions(run.questions, expect.questions, show));
  add("maxCost", checkCost(run.cost, expect.maxCost ?? {}));
  if (expect.maxTime !== undefined && run.ms > expect.maxTime)
    add("maxTime", [`It took ${Math.ceil(run.ms)}ms, which is over ${formatDuration(expect.maxTime)}.`]);
  add("steps", checkNames("step", chain?.steps ?? [], expect.steps, show));
  add("tools", checkNames("tool", chain?.tools ?? [], expect.tools, show));
  add("children", checkNames("child", chain?.children ?? [], expect.children, show));
  return found;
}

function checkText(what: string, text: string, rule: TextRule | undefined, show: Show): string[] {
  const { equals, contains = [], notContains = [], matches = [] } = rule ?? {};
  const plain = normalized(text);
  const has = (part: string): boolean => plain.includes(normalized(part));
  return [
    ...(equals !== undefined && plain.trim() !== normalized(equals).trim() ? [`be ${show(equals)}`] : []),
    ...contains.filter((part) => !has(part)).map((part) => `contain ${show(part)}`),
    ...notContains.filter(has).map((part) => `not contain ${show(part)}`),
    ...matches.filter((pattern) => !pattern.test(text.normalize())).map((pattern) => `match ${pattern}`),
  ].map((should) => `${what} should ${should}, but is ${show(text)}.`);
}

/** An editor may save an accent as two characters, and a model as one. Either may write a no-break space. */
function normalized(text: string): string {
  return text.normalize().replace(/[\u00a0\u202f]/g, " ");
}

async function checkData(what: string, data: unknown, rule: DataRule | undefined, show: Show): Promise<string[]> {
  const { equals, contains, schema } = rule ?? {};
  const { violations = [] } = (await schema?.check(data, "data")) ?? {};
  return [
    ...(equals !== undefined && !isDeepStrictEqual(data, equals) ? [`be ${show(equals)}`] : []),
    ...(contains !== undefined && !includes(data, contains) ? [`contain ${show(contains)}`] : []),
    ...violations.map(({ field, description }) => `fit the schema (${field} ${description})`),
  ].map((should) => `${what} should ${should}, but is ${show(data)}.`);
}

/** An object may have more keys, and a list more items, at any depth. */
function includes(whole: unknown, part: unknown): boolean {
  if (Array.isArray(part))
    return Array.isArray(whole) && part.every((item) => whole.some((one) => includes(one, item)));
  if (!isObject(part)) return whole === part;
  return isObject(whole) && Object.entries(part).every(([key, value]) => includes(whole[key], value));
}

function checkQuestions(
  asked: Observed["questions"],
  rules: NonNullable<Expectation["questions"]>,
  show: Show,
): string[] {
  if (asked.length !== rules.length)
    return [`The number of questions is ${asked.length}, not ${rules.length}: ${show(asked.map(({ text }) => text))}.`];
  return asked.flatMap(({ name, text }, at) => {
    const [what, rule] = [`Question ${at + 1}`, rules[at]];
    const isMisnamed = rule?.name !== undefined && rule.name !== name;
    return [
      ...(isMisnamed ? [`${what} should have the name ${show(rule.name)}, but its name is ${show(name)}.`] : []),
      ...checkText(what, text, rule, show),
    ];
  });
}

function checkCost(cost: Observed["cost"], bounds: Record<string, number>): string[] {
  return Object.entries(bounds).flatMap(([unit, max]) => {
    const spent = cost[unit];
    if (spent !== undefined) return spent > max ? `It cost ${spent} ${unit}, which is over ${max}.` : [];
    // A misspelled unit, or an agent with no prices, would otherwise always pass.
    const units = Object.keys(cost);
    if (max === 0 && units.length === 0) return [];
    return `The agent reports no cost in ${unit}, so the bound cannot be checked. It reports: ${units.join(", ") || "none"}.`;
  });
}

function checkNames(kind: string, all: Ran[], rule: NamesRule | undefined, show: Show): string[] {
  const { ran = [], not = [], inOrder = [], times = {} } = rule ?? {};
  const is = (wanted: string, { agent, name, aliases = [] }: Ran): boolean =>
    [name, ...aliases].some((one) => wanted === one || wanted === `${agent}/${one}`);
  const count = (wanted: string): number => all.filter((one) => is(wanted, one)).length;
  const inPlace = all.reduce(
    (next, one) => (next < inOrder.length && is(inOrder[next] ?? "", one) ? next + 1 : next),
    0,
  );
  return [
    ...ran.filter((name) => count(name) === 0).map((name) => `The ${kind} ${quote(name)} did not run.`),
    ...not.filter((name) => count(name) > 0).map((name) => `The ${kind} ${quote(name)} ran, but must not.`),
    ...(inPlace < inOrder.length ? [`The order should be ${show(inOrder)}.`] : []),
    ...Object.entries(times)
      .filter(([name, wanted]) => count(name) !== wanted)
      .map(([name, wanted]) => `The number of runs of the ${kind} ${quote(name)} is ${count(name)}, not ${wanted}.`),
  ].map((message) => `${message} These ran: ${show(all.map(({ agent, name }) => `${agent}/${name}`))}.`);
}
