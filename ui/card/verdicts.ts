/**
 * The results of verifying cards. A warning stays with a card's content, also after a reload. Trust is only for the copy
 * that was verified, and is never saved.
 */
import { v5 as digest, NIL } from "uuid";
import { z } from "zod";
import { create } from "zustand";
import type { Verification } from "../../src/card/signing/verify.ts";
import { persisted } from "../state/saving/persisted.ts";

export type Verdict = Pick<Verification, "status" | "message">;

const useWarnings = persisted("signature warnings", { schema: z.string() });
const useVerdicts = create<{ byCard: ReadonlyMap<object, Verdict> }>(() => ({ byCard: new Map() }));

const keyOf = (json: object): string => digest(JSON.stringify(json), NIL);

export function keepVerdict(json: object, verdict: Verdict): void {
  useVerdicts.setState(({ byCard }) => ({ byCard: new Map(byCard).set(json, verdict) }));
  // Keys that did not sign the card say nothing about an earlier warning.
  if (verdict.status !== "unverified")
    useWarnings.set(keyOf(json), verdict.status === "invalid" ? verdict.message : undefined);
}

export function useVerdict(json: object): Verdict | undefined {
  const key = keyOf(json);
  const warning = useWarnings((all) => all[key]);
  const verdict = useVerdicts(({ byCard }) => byCard.get(json));
  return warning === undefined ? verdict : { status: "invalid", message: warning };
}
