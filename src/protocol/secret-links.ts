/** Event URLs and approval links end in a secret with this prefix, so that it can be masked wherever it turns up. */

export const LINK_SECRET_PREFIX = "erlk_";
export const LINK_SECRET_LENGTH = 32;

const SECRET = new RegExp(`${LINK_SECRET_PREFIX}[\\w-]{${LINK_SECRET_LENGTH}}`, "g");

/** Returns the value itself if it has no such secret, and otherwise a copy. */
export function withoutLinkSecrets<Value>(value: Value): Value {
  const json = JSON.stringify(value);
  return json?.includes(LINK_SECRET_PREFIX) ? JSON.parse(json.replace(SECRET, "hidden")) : value;
}
