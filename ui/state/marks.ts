/** The values that the user has marked as secret, or as not secret. */
import { z } from "zod";
import { persisted } from "./saving/persisted.ts";

/** This list is saved as an empty one, so only the browser tab has it. */
export const useSecretMarks = persisted("secrets", { schema: z.array(z.string()), scrub: () => [], perWindow: true });
/** The secrets that this browser tab has had. They are still secret after newer ones have taken their place. */
export const useEarlierSecrets = persisted("sent secrets", {
  schema: z.array(z.string()),
  scrub: () => [],
  perWindow: true,
});
export const usePlainMarks = persisted("not-secret", { schema: z.array(z.string()), scrub: (values) => values });
