/** Finds details in a card that the readers of a document should perhaps not see. */
import ipaddr from "ipaddr.js";
import { readCard } from "../card/read.ts";
import { maskSecrets } from "../card/secrets.ts";
import { fieldPath, isObject, type Json, type JsonObject, quote } from "../protocol/json.ts";

const INTERNAL_NAME = /^[^.]+$|\.(localhost|local|localdomain|internal|intranet|corp|lan|home\.arpa|svc|consul)$/;
const ADDRESS = /(?<=\b[a-z]{2,9}:\/\/)[^\s/?#"'<>)]+|^[\w.-]+:\d{2,5}$/gi;

interface PrivateDetail {
  kind: "credential" | "internal-host" | "extended-skill";
  /** A field's path in the card. */
  where: string;
  message: string;
}

/** If `card` is the extended card, pass `publicCard` to find the skills that are not public. */
export function findPrivateMetadata(card: JsonObject, publicCard?: JsonObject): PrivateDetail[] {
  const { masked, leaks } = maskSecrets(card);
  const credentials = leaks.map(({ path, kind }): PrivateDetail => {
    return { kind: "credential", where: fieldPath(path), message: `It holds ${kind}, which is masked when saved.` };
  });
  const published = new Set(readCard(publicCard ?? masked).skills.map(({ id }) => id));
  const skills = readCard(masked).skills.flatMap(({ id }, at): PrivateDetail[] => {
    const message = `The skill ${quote(id)} is not on the public card.`;
    return published.has(id) ? [] : [{ kind: "extended-skill", where: `skills[${at}]`, message }];
  });
  return [...credentials, ...internalHosts(masked, []), ...skills];
}

function internalHosts(node: Json | undefined, path: PropertyKey[]): PrivateDetail[] {
  if (Array.isArray(node)) return node.flatMap((item, at) => internalHosts(item, [...path, at]));
  if (isObject(node)) return Object.entries(node).flatMap(([key, value]) => internalHosts(value, [...path, key]));
  const urls = (typeof node === "string" ? (node.match(ADDRESS) ?? []) : []).map((address) => `http://${address}`);
  const hosts = urls.filter((url) => URL.canParse(url)).map((url) => new URL(url).hostname.replace(/^\[|[\].]$/g, ""));
  return [...new Set(hosts)].filter(isInternal).map((host) => {
    return { kind: "internal-host", where: fieldPath(path), message: `${quote(host)} is not a public host.` };
  });
}

function isInternal(host: string): boolean {
  return ipaddr.isValid(host) ? ipaddr.process(host).range() !== "unicast" : INTERNAL_NAME.test(host);
}
