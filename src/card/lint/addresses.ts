import { quote } from "../../protocol/json.ts";
import { type Check, textThat } from "./checks.ts";
import type { Place } from "./place.ts";

const PUBLIC_URL = "Give the server its public URL, so that it puts that in the card.";

function isLocal({ hostname }: URL): boolean {
  return /^(127(\.\d+){3}|\[::1\]|\[::ffff:7f[\da-f:]+\]|(.+\.)?localhost\.?)$/.test(hostname);
}

/** Whether a card from another machine has a loopback address, which would point at the client's machine. */
export function isLoopbackInRemoteCard(address: URL, fetchedFrom: URL | undefined): boolean {
  return fetchedFrom !== undefined && !isLocal(fetchedFrom) && isLocal(address);
}

function parseWebUrl(text: string): URL | undefined {
  // The URL parser would repair `http:host` and spaces, but the parsers of other clients do not.
  return /^https?:\/\/[^\s/]\S*$/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
}

function reportInvalid(text: string, place: Place): void {
  const fix = "Give the whole URL, with https:// and the host.";
  place.report("invalid-url", `${quote(text)} is not an absolute http or https URL.`, fix);
}

/** `plain` says that the address is known to have no TLS. */
function checkHost(url: URL, plain: boolean, place: Place): void {
  const { fetchedFrom } = place.card;
  if (url.hostname === "0.0.0.0" || url.hostname === "[::]") {
    place.report("listen-address", `${url.hostname} is an address to listen on, not one to call.`, PUBLIC_URL);
  } else if (isLoopbackInRemoteCard(url, fetchedFrom)) {
    const message = `The card came from ${fetchedFrom?.host}, but ${quote(url.host)} is each caller's own machine.`;
    place.report("loopback-address", message, PUBLIC_URL);
  } else if (plain && !isLocal(url)) {
    const message = `${quote(url.host)} is called with no TLS, so messages and credentials can be read on the way.`;
    place.report("plain-http", message, "Serve it on https, and say so here.");
  }
}

/** Checks the URL of a web page. */
export const link: Check = textThat((text, place) => {
  if (!parseWebUrl(text)) reportInvalid(text, place);
});

export const icon: Check = textThat((text, place) => {
  if (!text.startsWith("data:image/")) link(text, place);
});

/** Checks a URL that receives messages or credentials. */
export const endpoint: Check = textThat((text, place) => {
  const url = parseWebUrl(text);
  if (url) checkHost(url, url.protocol === "http:", place);
  else reportInvalid(text, place);
});

const grpcEndpoint: Check = textThat((text, place) => {
  const bare = /^[^/]+:\d+$/.test(text);
  const url = parseWebUrl(bare ? `http://${text}` : text);
  const forms = "Write https://host:port, or host:port.";
  if (!url) return place.report("invalid-url", `${quote(text)} is not an address that gRPC can dial.`, forms);
  if (url.pathname !== "/" || url.search) {
    place.report("grpc-path", "gRPC dials a host and a port, so clients drop or refuse the path.", forms);
  }
  checkHost(url, !bare && url.protocol === "http:", place);
});

/** A custom binding may have any scheme, such as `wss:`. */
const customEndpoint: Check = textThat((text, place) => {
  if (!URL.canParse(text)) return reportInvalid(text, place);
  const url = new URL(text);
  checkHost(url, /^(http|ws):$/.test(url.protocol), place);
});

export function endpointOf(binding: string): Check {
  if (binding === "GRPC") return grpcEndpoint;
  return binding === "JSONRPC" || binding === "HTTP+JSON" ? endpoint : customEndpoint;
}
