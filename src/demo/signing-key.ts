import { generateKeyPairSync } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { ErrandError } from "../protocol/errors.ts";

const TRUSTED_KEYS_FILE = ".errand/trusted-jwks.json";

/**
 * A signing key for one run of the demo. `publish` writes the public key to a file. The private key stays in memory.
 */
export function newDemoKey(): { jwk: object; publish(): void } {
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const names = { kid: "errand-demo", alg: "ES256", use: "sig" };
  return {
    jwk: { ...privateKey.export({ format: "jwk" }), ...names },
    publish() {
      const keys = [{ ...publicKey.export({ format: "jwk" }), ...names }];
      try {
        mkdirSync(dirname(TRUSTED_KEYS_FILE), { recursive: true });
        writeFileSync(TRUSTED_KEYS_FILE, `${JSON.stringify({ keys }, undefined, 2)}\n`);
      } catch (cause) {
        const message = `Cannot write ${TRUSTED_KEYS_FILE}: ${(cause as Error).message}. Run the demo in a folder that you can write to.`;
        throw new ErrandError("CANNOT_SAVE", message, { cause });
      }
    },
  };
}
