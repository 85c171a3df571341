import type { AgentCard, AgentInterface } from "../../protocol/card-types.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { CardError } from "../errors.ts";
import { RESERVED_HEADER } from "../settings.ts";
import { schemesOf } from "./offers.ts";
import type { RequestAuth } from "./request-auth.ts";

/** Puts the API key where the card says. `undefined` if the card has no API key scheme. */
export function placeApiKey(
  key: string,
  card: AgentCard,
  { protocolBinding }: Pick<AgentInterface, "protocolBinding">,
): RequestAuth | undefined {
  const places = schemesOf(card).flatMap(({ scheme }) => scheme.apiKeySecurityScheme ?? []);
  // URLs end up in logs, so the query is the last choice.
  const place = places.find(({ location }) => location.toLowerCase() !== "query") ?? places[0];
  if (!place) return undefined;
  const { name } = place;
  const location = place.location.toLowerCase();
  if (location === "query" && name !== "") {
    if (protocolBinding !== "GRPC") return { headers: {}, query: { [name]: key } };
    throw invalidOptions(
      "The card wants the API key in the URL's query, which gRPC does not have. Choose jsonrpc or rest.",
    );
  }
  if (/^[\w.-]+$/.test(name)) {
    if (location === "header" && !RESERVED_HEADER.test(name)) return { headers: { [name.toLowerCase()]: key } };
    if (location === "cookie") return { headers: { cookie: `${name}=${key}` } };
  }
  throw new CardError(
    `The card wants the API key as ${quote(name)} in ${quote(place.location)}, where it cannot be sent. ` +
      "If you know its header, give it in headers (--header).",
  );
}
