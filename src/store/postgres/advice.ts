export const ADD_DIRECT =
  "Behind a pooler such as PgBouncer, add direct=host:port to the URL, with the address of PostgreSQL itself.";

/**
 * The first fix whose pattern matches the error's code or message is used. The five-character codes are PostgreSQL's.
 */
const FIXES: readonly [RegExp, string][] = [
  [/startup parameter/, ADD_DIRECT],
  [/does not support SSL/, "Turn ssl on in the server, or take sslmode out of the URL to do without TLS."],
  [
    /^ERR_TLS_CERT_ALTNAME_INVALID/,
    "Its certificate is for another host. Use that name in the URL, or sslmode=verify-ca.",
  ],
  [/^CERT_(HAS_EXPIRED|NOT_YET_VALID)/, "Renew its certificate, or check this machine's clock."],
  [
    /^\w*(SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)|CERT_SIGNATURE|CERT_UNTRUSTED)/,
    "Its certificate is from an authority that is not trusted here. Name that authority's PEM file with sslrootcert in the URL.",
  ],
  [/^ERR_(O?SSL|TLS)_|^EPROTO/, "The TLS handshake failed. Check sslmode, sslcert and sslkey in the URL."],
  [/^28P01|password must be/, "Check the user and the password, which is in the URL or in PGPASSWORD."],
  [/^28000/, "Check the user, and that the server's pg_hba.conf admits it with this sslmode and sslcert."],
  [/^3D000/, "Create that database, or name another in the URL."],
  [/^42501/, "Let the URL's user create schemas in that database, and use their tables."],
  [/^53300/, "Raise the server's max_connections, or run fewer replicas."],
];

/** What to do about an error in opening the store. */
export function adviceOn({ message, code = "" }: NodeJS.ErrnoException): string {
  const [, fix = "Check that it is up, and that the URL has its host and port."] =
    FIXES.find(([pattern]) => pattern.test(`${code} ${message}`)) ?? [];
  return fix;
}
