import { authority, isLoopback, isWildcard } from "../net/addresses.ts";
import type { Settings } from "./options-schema.ts";

/** Where callers reach the server. `host` is a request's Host header, or its authority on gRPC. */
export class Site {
  /** Set to the actual ports once they are bound. */
  port: number;
  grpcPort: number | undefined;
  readonly #settings: Settings;
  readonly #public: URL | undefined;
  readonly #protocol: "http:" | "https:";

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#public = settings.publicUrl === undefined ? undefined : new URL(settings.publicUrl);
    this.port = settings.port;
    this.#protocol = settings.tls ? "https:" : "http:";
  }

  /** The public URL's path, which a proxy may or may not strip. */
  get prefix(): string {
    return this.#public?.pathname.replace(/\/$/, "") ?? "";
  }

  /** The URL on this machine, ignoring the public URL. */
  get localUrl(): string {
    return `${this.#protocol}//${authority(this.#hostname(undefined), this.port)}`;
  }

  get localGrpcAddress(): string | undefined {
    return this.grpcPort === undefined ? undefined : authority(this.#hostname(undefined), this.grpcPort);
  }

  /** The server's URL, with no trailing slash. */
  url(host?: string, overGrpc = false): string {
    if (this.#settings.publicUrl !== undefined) return this.#settings.publicUrl;
    // A container's published port differs from the bound one, and only the Host header has it.
    const requestOrigin = isWildcard(this.#settings.host) && !overGrpc ? parseHost(host, this.#protocol) : undefined;
    return requestOrigin ? requestOrigin.origin : `${this.#protocol}//${authority(this.#hostname(host), this.port)}`;
  }

  /** Like `url`, but only if the address comes from the request. It is stored for links that are made later. */
  requestOrigin(host?: string, overGrpc = false): string | undefined {
    const { publicUrl, host: bound } = this.#settings;
    return publicUrl === undefined && isWildcard(bound) ? this.url(host, overGrpc) : undefined;
  }

  /** Undefined behind a proxy that is not known to pass gRPC on, so that a card gives only working addresses. */
  grpcAddress(host?: string): string | undefined {
    if (this.grpcPort === undefined) return undefined;
    const { grpcPublicUrl, tls } = this.#settings;
    if (grpcPublicUrl !== undefined) return this.#withoutScheme(grpcPublicUrl);
    const scheme = tls ? "https://" : "";
    if (!this.#public) return authority(this.#hostname(host), this.grpcPort);
    const { protocol, port, hostname } = this.#public;
    const direct =
      isLoopback(hostname) ||
      (protocol === this.#protocol &&
        Number(port || (scheme ? 443 : 80)) === this.port &&
        !isLoopback(this.#settings.host));
    return direct ? this.#withoutScheme(`${scheme}${hostname}:${this.grpcPort}`) : undefined;
  }

  /**
   * gRPC libraries dial `host:port`, and take a scheme for a host's name. A client uses TLS there if the card came over
   * TLS or the port is 443, so the scheme stays only where that would be wrong.
   */
  #withoutScheme(address: string): string {
    if (!address.includes("/")) return address;
    const { protocol, hostname, port } = new URL(address);
    const isSecure = protocol === "https:";
    const bare = `${hostname}:${port || (isSecure ? 443 : 80)}`;
    const impliesTls = bare.endsWith(":443") || (this.#public?.protocol ?? this.#protocol) === "https:";
    return impliesTls === isSecure ? bare : address;
  }

  #hostname(host: string | undefined): string {
    const bound = this.#settings.host;
    return isWildcard(bound) ? (parseHost(host)?.hostname ?? "127.0.0.1") : bound;
  }
}

function parseHost(host: string | undefined, protocol = "http:"): URL | undefined {
  const url = host && URL.canParse(`${protocol}//${host}`) ? new URL(`${protocol}//${host}`) : undefined;
  return url && !isWildcard(url.hostname) ? url : undefined;
}
