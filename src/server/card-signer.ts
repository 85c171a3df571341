import { readSigningKey, type SigningKey } from "../card/signing/keys.ts";
import { type Signature, signaturesFor } from "../card/signing/sign.ts";
import { readOptionFile } from "../net/documents.ts";
import type { AgentCard } from "../protocol/card-types.ts";
import { newKey } from "../push/signer.ts";
import type { Vault } from "../store/vault.ts";

/** Agents that are redefined leave their old cards behind. */
const MOST_CARDS = 1000;

/** Signs a server's cards, each once: ECDSA gives other bytes every time, and a card's ETag must not change. */
export class CardSigner {
  readonly #key: SigningKey;
  /** The oldest first. */
  readonly #signed = new Map<string, Promise<Signature[]>>();

  constructor(key: SigningKey) {
    this.#key = key;
  }

  /** From a private JWK, or the path of a file with one. */
  static async open(given: string | object): Promise<CardSigner> {
    const what = typeof given === "string" ? `The signing key in ${given}` : "The signing key";
    return new CardSigner(await readSigningKey(typeof given === "string" ? await readOptionFile(given) : given, what));
  }

  /** With a key that is made at the first start. */
  static async inStore(vault: Vault): Promise<CardSigner> {
    return CardSigner.open(JSON.parse(await vault.ensure("card-signing-key", newKey)));
  }

  get jwks(): { keys: object[] } {
    return { keys: [this.#key.publicJwk] };
  }

  async sign(card: AgentCard): Promise<AgentCard> {
    const json = JSON.stringify(card);
    const signatures = this.#signed.get(json) ?? signaturesFor(JSON.parse(json), this.#key);
    const [oldest = json] = this.#signed.set(json, signatures).keys();
    if (this.#signed.size > MOST_CARDS) this.#signed.delete(oldest);
    return { ...card, signatures: await signatures };
  }
}
