/**
 * LangGraph gives an answer to a node's next interrupt, whatever that now says. So before the answers are given, the
 * code runs once more without them, and must ask the same.
 */
import type { TaskContext } from "../../index.ts";
import { Failed } from "../../protocol/errors.ts";
import type { Answers, Question } from "./calls.ts";

const MAX_ROUNDS = 3;

/** `rerun` resolves to the questions that the code asks now, if it still stops to ask. */
export async function confirmedAnswers(
  task: TaskContext,
  first: Question[],
  ask: (questions: Question[]) => Promise<Answers>,
  rerun: () => Promise<Question[] | undefined>,
): Promise<Answers> {
  const answers: Answers = {};
  const shown = new Map<string, string>();
  for (let [questions, round] = [first, 0]; ; round++) {
    const unseen = questions.filter((question) => shown.get(question.id) !== JSON.stringify(question));
    if (unseen.length === 0) return answers;
    if (round === MAX_ROUNDS)
      return task.fail(
        new Failed("The graph asks something else each time. Compute what an interrupt shows in an earlier node."),
      );
    for (const question of unseen) shown.set(question.id, JSON.stringify(question));
    Object.assign(answers, await ask(unseen));
    questions = (await rerun()) ?? [];
    const asked = new Set(questions.map(({ id }) => id));
    if ([...shown.keys()].some((id) => !asked.has(id)))
      return task.fail(
        new Failed("The graph no longer stops at the question that was answered, so the answer cannot count."),
      );
  }
}
