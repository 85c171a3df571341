/** The values that the user has marked as secret, or as not secret. */
import { z } from "zod";
import { persisted } from "./saving/persisted.ts";

/** Scrubbing leaves nothing of this list, so only the browser tab has it. */
export const useSecretMarks = persisted("secrets", { schema: z.array(z.string()), scrub: () => [], perWindow: true });
export const usePlainMarks = persisted("not-secret", { schema: z.array(z.string()), scrub: (values) => values });

/** Keeps this text out of all that is saved or exported. Text of under eight characters is not searched for. */
export function markSecret(text: string, isSecret = true): void {
  for (const marks of [useSecretMarks, usePlainMarks]) {
    const others = (marks.get("values") ?? []).filter((value) => value !== text);
    marks.set("values", isSecret === (marks === useSecretMarks) ? [...others, text] : others);
  }
}
