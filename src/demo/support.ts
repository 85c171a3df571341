import { defineAgent } from "../agent/define-agent.ts";
import { DelegationError } from "../agent/delegation-error.ts";
import { Rejected, TimeoutError } from "../protocol/errors.ts";
import { carrier } from "./carrier.ts";
import type { Offer } from "./logistics.ts";
import type { Alternative } from "./parcels.ts";

export const support = defineAgent({
  name: "Support",
  description: "Has Logistics trace a late order, and rebooks it once the customer has agreed",
  skills: [
    {
      id: "late-order",
      name: "Late order",
      description: "Say when you need it, today or tomorrow, and name a parcel if it is not PKG-1042.",
      tags: ["support"],
      examples: ["My order has not arrived and I need it tomorrow"],
    },
  ],
  inputModes: ["text/plain"],
  outputModes: ["text/plain"],

  async run(task) {
    // Logistics asks whether the address is right. Errand passes that question to our own caller automatically.
    const trace = await task
      .delegate("trace", "logistics", task.input.text, { relay: "progress" })
      .catch(rethrowAsRejection);
    const { parcel, alternatives } = trace.data as Offer;
    const list = alternatives.map((one) => `- ${describe(one)}\n`).join("");
    await task.artifact("alternatives", `${trace.text}\nThe ways to get it to you:\n${list}`);

    const choice = choose(alternatives, task.input.text);
    const question = `Shall I book ${describe(choice)}? Answer yes or no within two hours.`;
    const answer = await task.approve("rebook", question, { timeout: "2h" }).catch(ignoreTimeout);
    if (!answer) return `The offer has lapsed, so ${parcel} stays as it is.`;
    if (!answer.approved) return `Nothing was booked, so ${parcel} stays as it is.`;

    const reference = await task.step("book", ({ idempotencyKey }) => carrier.book(parcel, choice, idempotencyKey));
    await task.cost({ amount: choice.fee, currency: "EUR" });
    return `${parcel} is booked for ${describe(choice)}. Your reference is ${reference}.`;
  },
});

/** The cheapest delivery that comes in time, or else whatever is quickest. */
function choose(alternatives: Alternative[], request: string): Alternative {
  const daysLeft = /\btoday\b/i.test(request) ? 0 : /\btomorrow\b/i.test(request) ? 1 : Infinity;
  const inTime = alternatives.filter(({ kind, inDays }) => kind !== "pick-up" && inDays <= daysLeft);
  const [cheapest] = inTime.toSorted((a, b) => a.fee - b.fee);
  return cheapest ?? alternatives.reduce((a, b) => (b.inDays < a.inDays ? b : a));
}

function describe({ kind, where, inDays }: Alternative): string {
  return `${kind} ${["today", "tomorrow"][inDays] ?? `in ${inDays} days`} (${where})`;
}

/** If Logistics does not know the parcel, the request is wrong, so reject the task instead of failing it. */
function rethrowAsRejection(error: unknown): never {
  if (error instanceof DelegationError && error.code === "CHILD_REJECTED") throw new Rejected(error.message);
  throw error;
}

function ignoreTimeout(error: unknown): undefined {
  if (!(error instanceof TimeoutError)) throw error;
}
