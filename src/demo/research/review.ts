import { defineAgent } from "../../agent/define-agent.ts";
import { Rejected } from "../../protocol/errors.ts";
import { passagesOn, SHELVES } from "./library.ts";

const PASSAGES = SHELVES.flatMap(passagesOn);

export const review = defineAgent({
  name: "Review",
  description: "Accepts a draft whose every line is a true quotation, and which draws on more than one document",
  inputModes: ["text/plain"],
  outputModes: ["text/plain"],

  run({ input }) {
    const lines = input.text.trim().split(/\r?\n/);
    const sources = lines.map((line, index) => {
      const quoted = PASSAGES.find(({ text, source }) => line === `- ${text} [${source}]`);
      if (!quoted) throw new Rejected(`Line ${index + 1} is not "- <sentence> [<document>]" from the library.`);
      return quoted.source;
    });
    const { size } = new Set(sources);
    if (size < 2) throw new Rejected(`It rests on ${sources[0]} alone, and needs a second source.`);
    return `Reviewed: ${lines.length} quotations match their ${size} sources.`;
  },
});
