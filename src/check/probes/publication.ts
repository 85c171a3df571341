/** Checks how the card is served, using only the response that returned it. */
import type { FetchedCard } from "../../client/discovery/types.ts";
import { quote } from "../../protocol/json.ts";
import { essence } from "../../protocol/media-types.ts";
import { CARD_PATH } from "../../protocol/methods.ts";
import type { Fault } from "../probe-results.ts";

export function checkPublication({ url, headers, misses }: FetchedCard): Fault[] {
  const faults: Fault[] = [];
  // If no other URL was tried first, the user gave this one, and the usual one may exist too.
  if (url.pathname.endsWith("/.well-known/agent.json") && misses.length > 0) {
    const message = "The card is only at agent.json, its name before 0.3, where current clients do not look.";
    faults.push({ rule: "card-location", message, fix: `Serve it at ${CARD_PATH} too.` });
  }
  const type = essence(headers.get("content-type") ?? "");
  if (!/^application\/(.+\+)?json$/.test(type)) {
    const message = `The card is served as ${type ? quote(type) : "no type"}.`;
    faults.push({ rule: "card-content-type", message, fix: 'Send "Content-Type: application/json".' });
  }
  return faults;
}

export function checkCaching({ headers }: FetchedCard): Fault[] {
  const faults: Fault[] = [];
  // `no-cache` and `no-store` pass too, as they are deliberate.
  if (!/\b(max-age=\d|no-cache|no-store)/i.test(headers.get("cache-control") ?? "")) {
    const message = "The card has no Cache-Control with a max-age, so clients must guess how long it holds.";
    faults.push({ rule: "card-caching", message, fix: 'Send one, such as "Cache-Control: max-age=300".' });
  }
  if (!headers.has("etag")) {
    const message = "The card has no ETag, so clients cannot ask whether it has changed.";
    faults.push({ rule: "card-caching", message, fix: "Send a hash of the card as its ETag." });
  }
  return faults;
}
