/** Decides which addresses a caller's URL may reach. Nothing here does I/O. */

import ipaddr from "ipaddr.js";
import { z } from "zod";
import { must, text } from "../../protocol/fields.ts";

type Address = ipaddr.IPv4 | ipaddr.IPv6;
type Range = [Address, number];

const GLOBAL_UNICAST = ipaddr.parseCIDR("2000::/3");
/** In this range, the last four bytes are the IPv4 address that the NAT64 gateway connects to. */
const NAT64 = ipaddr.parseCIDR("64:ff9b::/96");
/** Azure's platform endpoint: the only cloud metadata service with a public address. */
const AZURE_PLATFORM = "168.63.129.16";
const LOOPBACK = ["127.0.0.1", "::1"];

const ALLOW_RULE_HINT = "must be a host, *.domain, an address or a range such as 10.0.0.0/8, with no scheme or port";

/** Parses an allow rule to a range, or to a host name normalized as in a URL. `undefined` if it is neither. */
function readAllowRule(given: string): Range | string | undefined {
  const text = given.trim().replace(/^\[(.*)\]$/, "$1");
  if (/^[\da-f:]+(\.\d+){0,3}(\/\d+)?$/i.test(text) && /^[\d./]+$|:/.test(text)) {
    const [address = "", bits] = text.split("/");
    // ipaddr.js would also accept "10" and "010.0.0.1", and read them as addresses that the user did not mean.
    if (!ipaddr.IPv4.isValidFourPartDecimal(address) && !ipaddr.IPv6.isValid(address)) return undefined;
    if (bits !== undefined) return ipaddr.isValidCIDR(text) ? ipaddr.parseCIDR(text) : undefined;
    const single = ipaddr.process(address);
    return [single, single.kind() === "ipv4" ? 32 : 128];
  }
  const [, wildcard = "", name] = /^(\*\.)?([^\s/:@?#*\\]+)$/.exec(text) ?? [];
  return name && URL.canParse(`http://${name}`) ? wildcard + hostOf(new URL(`http://${name}`)) : undefined;
}

/** The URL parser has already normalized the different ways to write an address. */
function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$|\.$/g, "");
}

function within(address: Address, range: Range): boolean {
  return address.kind() === range[0].kind() && address.match(range);
}

function isPublic(address: Address): boolean {
  if (within(address, NAT64)) return isPublic(ipaddr.fromByteArray(address.toByteArray().slice(12)));
  if (address.kind() === "ipv6" && !within(address, GLOBAL_UNICAST)) return false;
  return address.range() === "unicast" && address.toString() !== AZURE_PLATFORM;
}

/** Allows HTTPS to public addresses, and HTTP or HTTPS to the allow list. When `strict`, allows only the allow list. */
export class OutboundPolicy {
  readonly #names: string[];
  readonly #ranges: Range[];
  readonly #strict: boolean;

  constructor(allow: readonly string[] = [], strict = false) {
    const rules = allow.map(readAllowRule);
    this.#names = rules.filter((rule) => typeof rule === "string");
    this.#ranges = rules.filter((rule) => Array.isArray(rule));
    this.#strict = strict;
  }

  /** Why the URL is refused, as far as is known without a DNS lookup. The text completes "The URL …". */
  fault(url: URL): string | undefined {
    if (url.protocol !== "https:" && url.protocol !== "http:") return "is not an https URL";
    if (url.username || url.password) return "holds a user name or a password";
    const host = hostOf(url);
    if (this.#isListed(host)) return undefined;
    const known = ipaddr.isValid(host) ? [host] : /(^|\.)localhost$/.test(host) ? LOOPBACK : undefined;
    const passes = known
      ? known.some((address) => this.admits(url, address))
      : this.#ranges.length > 0 || this.#takesPublic(url);
    if (passes) return undefined;
    const why = this.#strict
      ? "is on a host that this server does not list"
      : known?.every((address) => !isPublic(ipaddr.process(address)))
        ? "is not on a public address"
        : "is not https";
    return `${why}; the server's operator can admit it with --allow-outbound`;
  }

  /** Whether a URL with no `fault` must still have its host's addresses checked. */
  needsLookup(url: URL): boolean {
    const host = hostOf(url);
    return !this.#isListed(host) && !ipaddr.isValid(host);
  }

  /** Whether a request for the URL may connect to `address`. */
  admits(url: URL, address: string): boolean {
    if (this.#isListed(hostOf(url))) return true;
    if (!ipaddr.isValid(address)) return false;
    const plain = ipaddr.process(address);
    return this.#ranges.some((range) => within(plain, range)) || (this.#takesPublic(url) && isPublic(plain));
  }

  #takesPublic({ protocol }: URL): boolean {
    return protocol === "https:" && !this.#strict;
  }

  #isListed(host: string): boolean {
    return this.#names.some((name) => (name.startsWith("*.") ? host.endsWith(name.slice(1)) : host === name));
  }
}

export const allowRules = z.array(text.refine(readAllowRule, ALLOW_RULE_HINT), must("an array of hosts and ranges"));
