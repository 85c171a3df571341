/** The rule on approval links. Two people answer each at once, one with a yes and one with a no. */
import { CANCELED } from "./tasks.mjs";

const [TOO_LATE, GONE] = [409, 410];

export function* wrongDecisions({ message, effects, state }, { decisions }) {
  const own = decisions.filter((decision) => decision.message === message);
  for (const { status } of own)
    if (![200, TOO_LATE, ...(state === CANCELED ? [GONE] : [])].includes(status))
      yield `its link gave the status ${status}`;
  // There may be none, as the reply to the answer that counted may be lost.
  const taken = own.filter(({ status }) => status === 200);
  if (taken.length > 1) yield `its link took ${taken.length} answers`;

  const decided = effects.filter(({ what }) => what === "decided");
  if (decided.length > 0 && own.length === 0) yield "it went on, and nobody had answered";
  if (new Set([...taken, ...decided].map(({ approved }) => approved)).size > 1)
    yield "the code went on with another decision than the link took";
  if (decided.some(({ by }) => by !== "link")) yield "the decision is not by the link";
  const notices = new Set(effects.filter(({ what }) => what === "notified").map(({ url, key }) => `${url} ${key}`));
  if (notices.size > 1) yield `it sent ${notices.size} different notices`;
}
