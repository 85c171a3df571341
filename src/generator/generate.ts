import { strToU8, type Zippable, zipSync } from "fflate";
import { describeAgent, type GenerateOptions } from "./description.ts";
import { serverFiles } from "./files.ts";
import { packOwnPackage } from "./pack.ts";

/**
 * The zip of a Node project that serves A2A in front of an HTTP handler, with the running copy of Errand inside.
 * Throws with the code `INVALID_OPTIONS` or `INVALID_CARD` for what it was given, and `CANNOT_CREATE` without npm.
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
