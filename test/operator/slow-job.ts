import { vi } from "vitest";
import { Actions } from "../../src/operator/actions.ts";
import { gate } from "../support/server.ts";

/** Keeps a job of this process in its first batch of resumes until `open`. `begun` resolves once it is there. */
export function holdResumes() {
  const [held, begun, resume] = [gate(), gate(), Actions.prototype.resumeOnce];
  vi.spyOn(Actions.prototype, "resumeOnce").mockImplementation(async function (id) {
    begun.open();
    await held.opened;
    return resume.call(this, id);
  });
  return { open: held.open, begun: begun.opened };
}
