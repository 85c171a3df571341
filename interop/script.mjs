// What every agent in these runs does, on either side. The message is the name of the case.
export const CASES = ["answer", "stream", "question", "failure"];
export const CHUNKS = ["High ", "tide ", "at noon"];
export const THOUGHT = "Let me think.";
export const QUESTION = "Which port?";
export const REPLY = "Dover";
export const AFTER_REPLY = "High tide at Dover";
export const REASON = "The tide table is missing";

/** What is wrong with what a caller saw: `{ text, chunks, question, error }`. */
export function faultIn(name, { text, chunks = 0, question = "", error }) {
  if (name === "failure") return error?.includes(REASON) ? undefined : `the reason is ${JSON.stringify(error ?? null)}`;
  if (error !== undefined) return `it failed: ${error}`;
  if (name === "question" && !question.includes(QUESTION)) return `the question is ${JSON.stringify(question)}`;
  if (text !== (name === "question" ? AFTER_REPLY : CHUNKS.join(""))) return `the text is ${JSON.stringify(text)}`;
  return name === "stream" && chunks < 2 ? "it came in one piece" : undefined;
}
