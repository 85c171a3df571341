/** What the demo's model says when there is no key. */
import type { ScriptedPrompt, ScriptedReply } from "../../integrations/ai-sdk/index.ts";
import type { Parcel } from "../parcels.ts";

const LABEL = "(I am a scripted model, not a real one.)";

export function script({ text, result }: ScriptedPrompt): ScriptedReply {
  if (!result) {
    const id = /PKG-\d+/i.exec(text)?.[0].toUpperCase();
    if (!id) return { text: `${LABEL} Name a late parcel, such as PKG-1042, and I will trace it and offer a refund.` };
    return { text: `${LABEL} Let me look up ${id}.`, call: { tool: "trace", input: { id } } };
  }
  const { tool, ok, output } = result;
  if (!ok) return { text: tool === "trace" ? "I cannot find that parcel." : "Very well, I have refunded nothing." };
  if (tool === "refund") return { text: "The refund is on its way. I am sorry for the wait." };
  const { id, daysLate, cause } = output as Parcel;
  const euros = 5 * daysLate;
  return {
    text: `${id} is ${daysLate} ${daysLate === 1 ? "day" : "days"} late, because ${cause}. I can refund ${euros} euros for the delay.`,
    call: { tool: "refund", input: { id, euros } },
  };
}
