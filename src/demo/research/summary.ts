import { z } from "zod";
import { defineAgent } from "../../agent/define-agent.ts";
import { sharedTerms } from "./library.ts";

const MAX_SENTENCES = 3;

export const summary = defineAgent({
  name: "Summary",
  description: "Quotes the passages that bear most on a question, each with its source",
  skills: [
    {
      id: "summarise",
      description: "Send the question as text, and the passages as data.",
      tags: ["writing"],
      schema: z.array(z.object({ text: z.string(), source: z.string() })).min(1),
    },
  ],
  inputModes: ["text/plain", "application/json"],
  outputModes: ["text/plain"],

  run({ input: { text: question, data: passages } }) {
    const matches = passages.map((passage) => ({ ...passage, terms: sharedTerms(passage.text, question) }));
    // A rare term gives a higher score than a common one.
    const counts = new Map<string, number>();
    for (const term of matches.flatMap(({ terms }) => terms)) counts.set(term, (counts.get(term) ?? 0) + 1);
    const score = (terms: string[]): number => terms.reduce((sum, term) => sum + 1 + 1 / (counts.get(term) ?? 1), 0);

    const best = matches.toSorted((a, b) => score(b.terms) - score(a.terms)).slice(0, MAX_SENTENCES);
    return best.map(({ text, source }) => `- ${text} [${source}]\n`).join("");
  },
});
