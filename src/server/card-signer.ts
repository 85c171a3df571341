import { readSigningKey, type SigningKey } from "../card/signing/keys.ts";
import { type Signature, signaturesFor } from "../card/signing/sign.ts";
import { readOptionFile } from "../net/documents.ts";
import type { AgentCard } from "../protocol/card-types.ts";

/** Signs a server's cards, each once: ECDSA gives other bytes every time, and a card's ETag must not change. */
export class CardSigner {
  readonly #key: SigningKey;
  /** Bounded, because a server that signs never takes an address from a request. */
  readonly #signed = new Map<string, Promise<Signature[]>>();

  constructor(key: SigningKey) {
    this.#key = key;
  }

  /** From a private JWK, or the path of a file with one. */
  static async open(given: string | object): Promise<CardSigner> {
    const what = typeof given === "string" ? `The signing key in ${given}` : "The signing key";
    return new CardSigner(await readSigningKey(typeof given === "string" ? await readOptionFile(given) : given, what));
  }

  get jwks(): { keys: object[] } {
    return { keys: [this.#key.publicJwk] };
  }

  async sign(card: AgentCard): Promise<AgentCard> {
    const json = JSON.stringify(card);
    const signatures = this.#signed.get(json) ?? signaturesFor(JSON.parse(json), this.#key);
    this.#signed.set(json, signatures);
    return { ...card, signatures: await signatures };
  }
}
