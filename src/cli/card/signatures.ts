import { readSigningKey, readTrustedKeys } from "../../card/signing/keys.ts";
import { standardPayload } from "../../card/signing/payload.ts";
import { signaturesFor } from "../../card/signing/sign.ts";
import { verifyCard } from "../../card/signing/verify.ts";
import { CardError } from "../../client/errors.ts";
import { readOptionFile } from "../../net/documents.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { printableLine } from "../../protocol/printable.ts";
import type { ClientFlags } from "../client-flags.ts";
import { EXIT } from "../exit-codes.ts";
import { jsonOutput, print } from "../stdout.ts";
import type { SignFlags } from "./flags.ts";
import { withCard } from "./with-card.ts";

/** Replaces the card's existing signatures, because they cannot be verified here. */
export async function signCard(agent: string, { signingKey, ...flags }: SignFlags): Promise<number> {
  if (!signingKey) throw invalidOptions("Name the file of the private key with --signing-key, or in SIGNING_JWK_FILE.");
  const key = await readSigningKey(await readOptionFile(signingKey), `The key in ${signingKey}`);
  return withCard(agent, flags, async ({ json }) => {
    if (json.supportedInterfaces === undefined) {
      throw new CardError(
        "The card has no supportedInterfaces, so a signature would not cover its address. Write it for A2A 1.0.",
      );
    }
    const signed = { ...json, signatures: await signaturesFor(json, key) };
    print(jsonOutput(signed, flags.output));
    for (const path of standardPayload(json).uncovered)
      console.error(printableLine(`warning: The signature does not cover ${path}.`));
    return EXIT.ok;
  });
}

export async function verifySignature(agent: string, { jwks, ...flags }: ClientFlags): Promise<number> {
  const keys = jwks === undefined ? [] : await readTrustedKeys(await readOptionFile(jwks), `The file ${jwks}`);
  return withCard(agent, { ...flags, allowPartialSignature: undefined }, async ({ json }) => {
    const { covered: _, ...result } = await verifyCard(json, keys, flags.allowPartialSignature);
    const hint =
      jwks === undefined && result.status === "unverified" ? " Name a file of trusted keys with --jwks." : "";
    const text = printableLine(`${result.status}: ${result.message}${hint}`);
    print(flags.output === "text" ? `${text}\n` : jsonOutput(result, flags.output));
    return result.status === "valid" ? EXIT.ok : EXIT.invalidCard;
  });
}
