import { FlattenedSign } from "jose";
import type { AgentCard } from "../../protocol/card-types.ts";
import { ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { conflictsIn, describeConflicts } from "./conflicts.ts";
import type { SigningKey } from "./keys.ts";
import { canonical, partialPayload, standardPayload } from "./payload.ts";

export type Signature = NonNullable<AgentCard["signatures"]>[number];

/**
 * Marks a signature over the partial payload, in its protected header. Without the mark, an attacker could remove the
 * card's empty values, such as its security requirement, and the signature would verify as a full one.
 */
export const PARTIAL_MARK = "errand_partial";

/**
 * Signs a card as §8.4.1 specifies. If the official SDKs' payload differs, adds a second signature for their clients.
 */
export async function signaturesFor(card: object, { privateKey, publicJwk }: SigningKey): Promise<Signature[]> {
  const sign = async (text: string, more = {}): Promise<Signature> => {
    const header = { alg: publicJwk.alg, typ: "JOSE", kid: publicJwk.kid, ...more };
    const jws = await new FlattenedSign(new TextEncoder().encode(text)).setProtectedHeader(header).sign(privateKey);
    return { protected: jws.protected ?? "", signature: jws.signature };
  };
  const conflicts = conflictsIn({ ...card });
  if (conflicts.length > 0) throw invalidOptions(`The card cannot be signed. ${describeConflicts(conflicts)}`);
  try {
    const standard = standardPayload({ ...card });
    const [full, partial] = [canonical(standard), canonical(partialPayload(standard))];
    return [await sign(full), ...(partial === full ? [] : [await sign(partial, { [PARTIAL_MARK]: true })])];
  } catch (cause) {
    throw new ErrandError("INVALID_OPTIONS", `The card cannot be signed: ${(cause as Error).message}.`, { cause });
  }
}
