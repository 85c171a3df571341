/** Comparing origins, with nothing that a browser lacks. */

/** For a host as a URL writes it. */
export function isLoopbackName(hostname: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/i.test(hostname);
}

/** The usual names of this machine count as one host, as a server there cannot know which one its caller typed. */
export function sameHost(a: URL, b: URL): boolean {
  const local = ["localhost", "127.0.0.1", "[::1]"];
  return a.hostname === b.hostname || (local.includes(a.hostname) && local.includes(b.hostname));
}

export function sameOrigin(a: URL, b: URL): boolean {
  return a.protocol === b.protocol && a.port === b.port && sameHost(a, b);
}
