/** Verifies a card's signatures offline. Only the user's keys are used, never a `jku`, `jwk` or URL from the card. */
import { base64url, decodeProtectedHeader, flattenedVerify, type JWK, type ProtectedHeaderParameters } from "jose";
import { isObject, type JsonObject, quote } from "../../protocol/json.ts";
import { repeatedKeyOf } from "../repeated-keys.ts";
import { conflictsIn, describeConflicts } from "./conflicts.ts";
import { ALGORITHMS } from "./keys.ts";
import { canonical, listPaths, type Payload, partialPayload, servedPayload, standardPayload } from "./payload.ts";
import { PARTIAL_MARK, type Signature } from "./sign.ts";

const MAX_SIGNATURES = 16;

export interface Verification {
  /** "unverified": it is signed, but by none of the keys that were given. */
  status: "unsigned" | "unverified" | "valid" | "invalid";
  message: string;
  /** The key of the signature that verified. */
  kid?: string;
  /** The fields that could be changed without breaking that signature. */
  uncovered: string[];
  /** For a valid signature: the card with only the fields that can be trusted. */
  covered?: JsonObject;
}

interface Candidate {
  signature: Signature;
  header: ProtectedHeaderParameters;
  key: JWK;
}

/** `allowPartial` accepts a signature that leaves the card's empty values out. */
export async function verifyCard(card: JsonObject, keys: readonly JWK[], allowPartial = false): Promise<Verification> {
  const verdict = (status: Verification["status"], message: string): Verification => ({
    status,
    message,
    uncovered: [],
  });
  const signatures = card.signatures ?? [];
  if (!Array.isArray(signatures)) return verdict("invalid", "The card's signatures are not an array.");
  if (signatures.length === 0) return verdict("unsigned", "The card has no signature.");
  if (signatures.length > MAX_SIGNATURES)
    return verdict("invalid", `The card has more than ${MAX_SIGNATURES} signatures.`);

  const readable = signatures.flatMap((signature) => readSignature(signature) ?? []);
  if (readable.length === 0) return verdict("invalid", "No signature is a JWS with a kid and an asymmetric algorithm.");
  const candidates = readable.flatMap((one) =>
    keys.filter(({ kid }) => kid === one.header.kid).map((key) => ({ ...one, key })),
  );
  if (candidates.length === 0) {
    const kids = [...new Set(readable.map(({ header }) => quote(header.kid ?? "")))].join(", ");
    return verdict("unverified", `The card is signed with the key ${kids}, which is not among the keys that you gave.`);
  }

  const repeated = repeatedKeyOf(card);
  if (repeated !== undefined) {
    const fix = "Its publisher must remove one, and sign the card again.";
    return verdict(
      "invalid",
      `The card has the key ${quote(repeated)} twice, so readers may differ on its value. ${fix}`,
    );
  }

  const full = candidates.filter(({ header }) => !(PARTIAL_MARK in header));
  const served = servedPayload(card);
  const signerOfAll = await signerOf(served, full);
  if (signerOfAll) return valid(signerOfAll, served.json, served.uncovered);

  const standard = standardPayload(card);
  const conflicts = conflictsIn(card);
  if (conflicts.length > 0) {
    const message = `${describeConflicts(conflicts)} Either the card has changed, or its publisher must correct that and sign it again.`;
    return { status: "invalid", message, uncovered: standard.uncovered };
  }
  const signerOfStandard = await signerOf(standard, full);
  if (signerOfStandard) return valid(signerOfStandard, standard.json, standard.uncovered);
  const partial = partialPayload(standard);
  const signer = await signerOf(partial, candidates);
  if (!signer)
    return verdict(
      "invalid",
      "The signature does not match. The card has changed, or another key of that name signed it.",
    );
  if (allowPartial) return valid(signer, standard.json, partial.uncovered);
  const empties = partial.uncovered.slice(standard.uncovered.length);
  const message =
    "The signature holds only with every empty value left out, which is how the official JavaScript and Python SDKs sign. " +
    `Such values could have been added or removed${empties.length > 0 ? `; this card has ${listPaths(empties)}` : ""}. ` +
    "To accept that, set allowPartial (--allow-partial-signature).";
  return { status: "invalid", message, kid: signer.key.kid, uncovered: partial.uncovered };
}

function valid({ key: { kid = "" } }: Candidate, covered: unknown, uncovered: string[]): Verification {
  const caveat = "That does not prove whose key it is: it is worth as much as the source that you have the key from.";
  const gaps = uncovered.length > 0 ? ` It does not cover ${listPaths(uncovered)}.` : "";
  return {
    status: "valid",
    message: `The key ${quote(kid)} signed this card. ${caveat}${gaps}`,
    kid,
    uncovered,
    covered: covered as JsonObject,
  };
}

function readSignature(given: unknown): Omit<Candidate, "key"> | undefined {
  if (!isObject(given) || typeof given.protected !== "string" || typeof given.signature !== "string") return undefined;
  const signature = { protected: given.protected, signature: given.signature };
  try {
    const header = decodeProtectedHeader(signature);
    return typeof header.kid === "string" && ALGORITHMS.includes(header.alg ?? "") ? { signature, header } : undefined;
  } catch {
    return undefined;
  }
}

async function signerOf(payload: Payload, candidates: readonly Candidate[]): Promise<Candidate | undefined> {
  let encoded: string | undefined;
  for (const candidate of candidates) {
    try {
      encoded ??= base64url.encode(canonical(payload));
      await flattenedVerify({ ...candidate.signature, payload: encoded }, candidate.key, { algorithms: ALGORITHMS });
      return candidate;
    } catch {
      // Whatever the error, this signature does not verify for this payload.
    }
  }
  return undefined;
}
