import CachePolicy from "http-cache-semantics";
import { DEFAULT_LIMITS } from "../../protocol/limits.ts";
import type { Fetch } from "../options.ts";

const MAX_CARDS = 100;

/** An LRU cache, keyed by version and URL. The most recently used card is last. */
const cache = new Map<string, { policy: CachePolicy; body: Uint8Array }>();

export function clearCardCache(): void {
  cache.clear();
}

/**
 * Caches cards for as long as their HTTP headers allow, and then revalidates them (§8.6). With `fresh`, always
 * revalidates.
 */
export function cachingFetch(fetch: Fetch, fresh = false): Fetch {
  return async (url, init) => {
    const request = { url, method: "GET", headers: init.headers as Record<string, string> };
    const key = `${request.headers["a2a-version"]} ${url}`;
    const cached = cache.get(key);
    const keep = (policy: CachePolicy, body: Uint8Array): void => {
      cache.delete(key);
      if (policy.storable()) cache.set(key, { policy, body });
      const [oldest = ""] = cache.keys();
      if (cache.size > MAX_CARDS) cache.delete(oldest);
    };
    const answer = (policy: CachePolicy, body: Uint8Array): Response => {
      keep(policy, body);
      return new Response(body, { headers: policy.responseHeaders() as Record<string, string> });
    };
    if (!fresh && cached?.policy.satisfiesWithoutRevalidation(request)) return answer(cached.policy, cached.body);

    const headers = (cached?.policy.revalidationHeaders(request) ?? request.headers) as Record<string, string>;
    const response = await fetch(url, { ...init, headers });
    const head = { status: response.status, headers: Object.fromEntries(response.headers) };
    if (cached && response.status === 304)
      return answer(cached.policy.revalidatedPolicy({ ...request, headers }, head).policy, cached.body);
    cache.delete(key);
    if (response.status !== 200 || !response.body) return response;

    // Copy the body as the caller reads it, so that the caller's size limit applies here too.
    const chunks: Uint8Array[] = [];
    const policy = new CachePolicy(request, head, { shared: false, cacheHeuristic: 0 });
    const copying = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        chunks.push(chunk);
        controller.enqueue(chunk);
      },
      flush() {
        const body = Buffer.concat(chunks);
        if (body.length <= DEFAULT_LIMITS.cardBytes) keep(policy, body);
      },
    });
    return new Response(response.body.pipeThrough(copying), { headers: response.headers });
  };
}
