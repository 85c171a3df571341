import { strToU8, type Zippable, zipSync } from "fflate";
import { describeAgent, type GenerateOptions } from "./description.ts";
import { serverFiles } from "./files.ts";
import { packOwnPackage } from "./pack.ts";

/**
 * Zips a Node project that serves A2A in front of an HTTP handler. It includes the running copy of Errand. Throws
 * `INVALID_OPTIONS` or `INVALID_CARD` for invalid input, and `CANNOT_CREATE` if npm is missing.
 */
export async function generateServer(options: GenerateOptions = {}): Promise<Uint8Array> {
  const agent = describeAgent(options);
  const { manifest, filename, bytes } = await packOwnPackage();
  const tarball = `vendor/${filename}`;
  const entries: Zippable = {};
  for (const [name, text] of Object.entries(serverFiles(agent, options.durable === true, manifest, tarball))) {
    entries[name] = strToU8(text);
  }
  entries[tarball] = [bytes, { level: 0 }];
  return zipSync(entries);
}
