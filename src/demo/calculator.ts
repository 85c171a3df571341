import { defineAgent } from "../agent/define-agent.ts";
import { Rejected } from "../protocol/errors.ts";

const HOW = "Send a JSON array of numbers, such as [12,30], as text or as data.";

export const calculator = defineAgent({
  name: "Calculator",
  description: "Adds up a list of numbers and answers at once, with no task",
  skills: [{ id: "sum", name: "Sum", description: HOW, tags: ["arithmetic"], examples: ["[12,30]"] }],
  inputModes: ["text/plain", "application/json"],
  outputModes: ["text/plain", "application/json"],

  reply({ text, data }) {
    const numbers = data ?? parseJson(text);
    if (!Array.isArray(numbers) || !numbers.every((item) => typeof item === "number")) throw new Rejected(HOW);
    const total = numbers.reduce((sum, item) => sum + item, 0);
    if (!Number.isFinite(total)) throw new Rejected("The sum is too large for a JSON number.");
    return [`Sum: ${total}`, { data: { total } }];
  },
});

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    return undefined;
  }
}
