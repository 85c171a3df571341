import { readSigningKey, type SigningKey } from "../card/signing/keys.ts";
import { type Signature, signaturesFor } from "../card/signing/sign.ts";
import { newKey } from "../features/webhooks/signer.ts";
import { readOptionFile } from "../net/documents.ts";
import type { AgentCard } from "../protocol/card-types.ts";
import type { Vault } from "../store/vault.ts";

/** Bounds the cache, because redefined agents leave their old cards in it. */
const MAX_CARDS = 1000;

/**
 * Signs each card once and caches the result. ECDSA gives a different signature every time, and a card's ETag must not
 * change.
 */
export class CardSigner {
  readonly #key: SigningKey;
  /** Keyed by the card's JSON, oldest first. */
  readonly #signed = new Map<string, Promise<Signature[]>>();

  constructor(key: SigningKey) {
    this.#key = key;
  }

  /** Creates a signer from a private JWK, or from the path of a JWK file. */
  static async open(given: string | object): Promise<CardSigner> {
    const what = typeof given === "string" ? `The signing key in ${given}` : "The signing key";
    return new CardSigner(await readSigningKey(typeof given === "string" ? await readOptionFile(given) : given, what));
  }

  /** Creates a signer whose key is generated at the first start and kept in the store. */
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
    if (this.#signed.size > MAX_CARDS) this.#signed.delete(oldest);
    return { ...card, signatures: await signatures };
  }
}
