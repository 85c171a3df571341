import { AUTH, editJson, TOKEN, withHeaders } from "../support.ts";

export const CARD = "/.well-known/agent-card.json";
export const PAGE = "https://app.example";
export const guarded = { tokens: { ada: TOKEN } };
export const extended = { extendedCard: { description: "Tells the spring tides too" } };
export const capability = (name, value) => (card) => Object.assign(card.capabilities, { [name]: value });
/** Gives the response to the calls that fit, from the server's own. */
export const when = (fits, respond) => async (call, next) => (fits(call) ? respond(await next(), call) : next());
export const rpc = (name) => (call) => call.method === name;
export const isCard = ({ path }) => path === CARD;
export const isRest = ({ path, verb }) => path.startsWith("/rest") && verb !== "OPTIONS";
export const isPreflight = ({ verb }) => verb === "OPTIONS";
export const editErrors = (edit) => (response) =>
  response.ok && !response.headers.get("content-type").includes("json")
    ? response
    : editJson(response, ({ error }) => error && edit(error));
export const cors =
  (origin) =>
  (response, { headers }) =>
    withHeaders(response, {
      "access-control-allow-origin": origin ?? headers.get("origin"),
      "access-control-allow-credentials": "true",
    });
export const asAda = { headers: { authorization: AUTH } };
