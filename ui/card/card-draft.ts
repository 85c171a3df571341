/** The text in a tab's card editor, and what is wrong with it. */

import { z } from "zod";
import type { Finding } from "../../src/card/finding.ts";
import { lintCard } from "../../src/card/lint.ts";
import { findRepeatedKey } from "../../src/card/repeated-keys.ts";
import type { SigningKey } from "../../src/card/signing/keys.ts";
import { signaturesFor } from "../../src/card/signing/sign.ts";
import { parseExact } from "../../src/protocol/exact-json.ts";
import { isObject, type JsonObject, quote } from "../../src/protocol/json.ts";
import { pretty } from "../components/format.ts";
import { persisted } from "../state/saving/persisted.ts";
import { LEFT_OUT } from "../state/secrets.ts";

/** The private members of a JWK, in case a key is pasted into the editor by mistake. */
const PRIVATE_MEMBER = /("(?:d|p|q|dp|dq|qi|k)"\s*:\s*")[\w-]{20,}/g;

/** By tab. `publicKey` is the JWK that verifies the editor's last signature. */
export const useCardDrafts = persisted("card drafts", {
  schema: z.object({ text: z.string(), publicKey: z.string().optional() }),
  scrub: (draft, scrubber) => ({ ...draft, text: scrubber.text(draft.text.replace(PRIVATE_MEMBER, `$1${LEFT_OUT}`)) }),
});

export const NEW_CARD = {
  name: "My agent",
  description: "What it does, in a sentence",
  version: "1.0.0",
  supportedInterfaces: [{ url: "https://agent.example/rpc", protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
  capabilities: { streaming: true },
  defaultInputModes: ["text/plain"],
  defaultOutputModes: ["text/plain"],
  skills: [{ id: "answer", name: "Answer", description: "Answers a question", tags: ["questions"] }],
};

export type Reading =
  { json: JsonObject; findings: Finding[]; problem?: undefined } | { json?: undefined; problem: string };

export function readDraft(text: string): Reading {
  let json: unknown;
  try {
    json = parseExact(text.trim());
  } catch (error) {
    return { problem: `This is not JSON: ${(error as Error).message}` };
  }
  if (!isObject(json)) return { problem: "An Agent Card is a JSON object." };
  const repeated = findRepeatedKey(text);
  if (repeated !== undefined)
    return { problem: `The key ${quote(repeated)} is there twice, so readers may differ on its value. Remove one.` };
  return { json: json as JsonObject, findings: lintCard(json) };
}

/** Resolves to the text of the signed card. */
export async function signDraft(text: string, key: SigningKey): Promise<string> {
  const { json, problem } = readDraft(text);
  if (!json) throw new Error(problem);
  if (json.supportedInterfaces === undefined)
    throw new Error(
      "The card has no supportedInterfaces, so a signature would not cover its address. Write it for A2A 1.0.",
    );
  Object.assign(json, { signatures: await signaturesFor(json, key) });
  return pretty(json);
}
