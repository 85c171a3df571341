/** Connections through the proxy that HTTPS_PROXY or HTTP_PROXY names. undici reads NO_PROXY, and makes the tunnels. */
import { Agent, type Dispatcher, EnvHttpProxyAgent, fetch, Pool, type RequestInit } from "undici";
import { ErrandError } from "../protocol/errors.ts";
import { authority, isLoopback } from "./addresses.ts";

/** Returns the addresses to send to the proxy instead of a host name, or `undefined` to send the name. */
type Pin = (hostname: string) => Promise<string[] | undefined>;

interface Proxy {
  variable: string;
  url: URL;
}

/**
 * A dispatcher for URLs like `target`: the same scheme, and loopback only if `target` is. Loopback never goes through a
 * proxy, which would connect to its own machine.
 */
export function dispatcherFor(target: URL, options: Agent.Options = {}, pin?: Pin): Dispatcher {
  const proxy = isLoopback(target.hostname) ? undefined : proxyFor(target);
  if (!proxy) return new Agent(options);
  return new EnvHttpProxyAgent({
    ...(options as EnvHttpProxyAgent.Options),
    httpProxy: proxy.url.href,
    httpsProxy: proxy.url.href,
    noProxy: readVariable("NO_PROXY")?.value ?? "",
    clientFactory: (origin, poolOptions) => tunnels(new Pool(origin, poolOptions), proxy, pin),
  });
}

/** `fetch` for a small document at a URL that the operator chose. It leaves no connection open. */
export async function fetchDocument(url: string, init: object): Promise<Response> {
  const dispatcher = dispatcherFor(new URL(url));
  try {
    const response = await fetch(url, { ...(init as RequestInit), dispatcher });
    const body = await response.arrayBuffer();
    const headers = { "content-type": response.headers.get("content-type") ?? "" };
    return new Response(body.byteLength > 0 ? body : null, { status: response.status, headers });
  } catch (error) {
    const { cause } = error as Error;
    throw cause instanceof ErrandError ? cause : error;
  } finally {
    await dispatcher.destroy();
  }
}

function readVariable(name: string): { variable: string; value: string } | undefined {
  return [name.toLowerCase(), name]
    .map((variable) => ({ variable, value: process.env[variable]?.trim() ?? "" }))
    .find(({ value }) => value !== "");
}

function proxyFor({ protocol }: URL): Proxy | undefined {
  const found = readVariable(protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY");
  if (!found) return undefined;
  const { variable, value } = found;
  const address = value.includes("://") ? value : `http://${value}`;
  // Only HTTP proxies are accepted. A SOCKS proxy would receive host names that have not been checked.
  if (/^https?:/i.test(address) && URL.canParse(address)) return { variable, url: new URL(address) };
  // The error leaves out the value, because it may hold a password.
  const fix = "Write it as http://user:password@host:port, with the password percent-encoded, or unset it.";
  throw new ErrandError("OUTBOUND_FAILED", `The server's ${variable} is not the URL of an HTTP proxy. ${fix}`);
}

/** Every tunnel is opened by this pool's `connect`. TLS inside it is still checked against the host's name. */
function tunnels(pool: Pool, { variable, url }: Proxy, pin: Pin | undefined): Pool {
  const open = pool.connect.bind(pool) as (options: object) => Promise<Dispatcher.ConnectData>;
  const connect = async (options: { path: string; headers: object }): Promise<Dispatcher.ConnectData> => {
    const [, hostname = "", port] = /^(.*):(\d+)$/.exec(options.path) ?? [];
    const hosts = (await pin?.(hostname)) ?? [hostname];
    let problem = "is on another machine, and so cannot reach this one's loopback";
    for (const host of hosts.filter((one) => !isLoopback(one.replace(/\.$/, "")) || isLoopback(url.hostname))) {
      const path = authority(host, Number(port));
      const tunnel = await open({ ...options, path, headers: { ...options.headers, host: path } }).catch(
        (error: NodeJS.ErrnoException) => {
          throw failure(`cannot be reached (${error.code ?? error.name})`);
        },
      );
      if (tunnel.statusCode === 200) return tunnel;
      tunnel.socket.on("error", () => {}).destroy();
      problem = `answered HTTP ${tunnel.statusCode}`;
    }
    throw failure(problem);

    function failure(what: string): ErrandError {
      const byName = hosts.includes(hostname)
        ? ""
        : " If it allows hosts by name, admit this one with --allow-outbound.";
      const fix = `The server's operator can check the proxy, or list the host in NO_PROXY.${byName}`;
      return new ErrandError("OUTBOUND_FAILED", `For ${hostname}, the proxy in ${variable} ${what}. ${fix}`);
    }
  };
  return Object.assign(pool, { connect });
}
