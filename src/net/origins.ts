/** Compares origins. Uses only APIs that browsers have. */

/** Whether a URL's `hostname` is a loopback address or `localhost`. */
export function isLoopbackName(hostname: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/i.test(hostname);
}

/** The usual loopback names count as one host, because a local server cannot know which one its caller typed. */
export function sameHost(a: URL, b: URL): boolean {
  const local = ["localhost", "127.0.0.1", "[::1]"];
  return a.hostname === b.hostname || (local.includes(a.hostname) && local.includes(b.hostname));
}

export function sameOrigin(a: URL, b: URL): boolean {
  return a.protocol === b.protocol && a.port === b.port && sameHost(a, b);
}
