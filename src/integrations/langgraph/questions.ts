/** Turns interrupts into questions, and the answers into what `interrupt()` returns. */
import type { Content, Json, TaskContext } from "../../index.ts";
import { isObject } from "../../protocol/json.ts";
import { ToolSteps } from "../models/tool-steps.ts";
import type { Answers, Question } from "./calls.ts";
import type { Settings } from "./options.ts";

const NAME = "interrupt";

/** Asks the questions one after the other. An error, such as a question's timeout, ends the task. */
export async function askAll(task: TaskContext, settings: Settings, questions: Question[]): Promise<Answers> {
  const answers: Answers = {};
  try {
    for (const question of questions) {
      const own = await settings.onInterrupt?.(question.value, task);
      answers[question.id] = own === undefined ? await ask(task, settings, question) : own;
    }
  } catch (error) {
    await new ToolSteps(task, settings).end(error);
  }
  return answers;
}

async function ask(task: TaskContext, settings: Settings, { id, value, schema }: Question): Promise<unknown> {
  const decide = async (callId: string, { name, args }: Record<string, unknown>): Promise<object> => {
    const message = await new ToolSteps(task, settings).approve({ name: String(name), id: callId, input: args });
    return message === undefined ? { type: "approve" } : { type: "reject", message };
  };
  // humanInTheLoopMiddleware interrupts for each call, or for all the calls of a message.
  if (isObject(value) && value.type === "tool_approval") return decide(String(value.tool_call_id), value);
  if (isObject(value) && Array.isArray(value.actionRequests) && Array.isArray(value.reviewConfigs)) {
    const decisions: object[] = [];
    for (const action of value.actionRequests as Record<string, unknown>[])
      decisions.push(await decide(typeof action.id === "string" ? action.id : `${id}-${decisions.length}`, action));
    return { decisions };
  }
  const content = contentOf(value);
  if (isObject(schema) && schema.type === "boolean")
    return (await task.approve(NAME, content, settings.approval)).approved;
  const options = settings.approval;
  const answer = await (isObject(schema)
    ? task.ask(NAME, content, { ...options, schema })
    : task.ask(NAME, content, options));
  return answer.data === undefined ? answer.text : answer.data;
}

function contentOf(value: Json | undefined): Content {
  if (value === undefined || value === null || value === "") return "The agent needs your input.";
  return typeof value === "string" ? value : [JSON.stringify(value, null, 2), { data: value }];
}
