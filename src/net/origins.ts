/** Checks URLs and compares their origins. Uses only APIs that browsers have. */

/** Whether the text starts with http:// or https://, and is a valid URL. */
export function isWebUrl(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(text);
}

/** `undefined` unless it is an http or https URL with no user name or password. */
export function parseUrlWithoutCredentials(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined;
}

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
