import { expect } from "vitest";
import { AUTH, rpcError, withHeaders } from "../support.ts";
import { asAda, CARD, guarded, isCard, isRest, when } from "./planting.ts";

export const REACH_FAULTS = [
  [
    "listen-address",
    "the card advertises 0.0.0.0",
    { card: (card) => Object.assign(card.supportedInterfaces[1], { url: "http://0.0.0.0:8080/rest" }) },
  ],
  [
    "leaked-secret",
    "the card holds a key",
    { card: (card) => Object.assign(card, { description: `Use sk-${"q7Zx".repeat(6)}` }) },
  ],
  [
    "card-location",
    "the card has its old name",
    {
      tamper: ({ path }, next) =>
        path === CARD ? new Response("", { status: 404 }) : next(path.endsWith("agent.json") ? { path: CARD } : {}),
    },
  ],
  [
    "card-content-type",
    "the card is served as text",
    { tamper: when(isCard, (response) => withHeaders(response, { "content-type": "text/plain" })) },
  ],
  [
    "card-caching",
    "the card has no ETag",
    { tamper: when(isCard, (response) => withHeaders(response, { etag: null })) },
  ],
  [
    "card-caching",
    "the card has no max-age",
    { tamper: when(isCard, (response) => withHeaders(response, { "cache-control": null })) },
  ],
  [
    "no-answer",
    "a gateway has lost its upstream",
    { tamper: when(isRest, () => new Response("<title>Bad Gateway</title>", { status: 502 })) },
  ],
  [
    "wrong-endpoint",
    "the URL leads to a web page",
    { tamper: when(isRest, () => new Response("<title>Welcome</title>")) },
  ],
  [
    "wrong-endpoint",
    "the binding is wrong",
    { card: (card) => Object.assign(card.supportedInterfaces[0], { url: card.supportedInterfaces[1].url }) },
  ],
  [
    "version-mismatch",
    "the endpoint speaks only 0.3",
    {
      tamper: when(
        ({ method }) => /^[A-Z]/.test(method ?? ""),
        () => rpcError(-32601),
      ),
    },
    {},
    { message: "The card says 1.0, but the endpoint speaks 0.3." },
  ],
  [
    "version-mismatch",
    "the endpoint speaks only 1.0",
    {
      options: { a2aVersions: ["1.0"] },
      card: (card) => Object.assign(card.supportedInterfaces[0], { protocolVersion: "0.3" }),
    },
    {},
    { message: "The card says 0.3, but the endpoint speaks 1.0." },
  ],
  [
    "version-ignored",
    "any version is served",
    { tamper: (call, next) => next(isRest(call) ? { headers: { "a2a-version": "1.0" } } : {}) },
  ],
  ["auth-not-enforced", "no token is needed", { options: guarded, tamper: (_, next) => next(asAda) }],
  [
    "auth-not-enforced",
    "any token will do",
    { options: guarded, tamper: ({ headers }, next) => next(headers.has("authorization") ? asAda : {}) },
    {},
    { message: expect.stringContaining("made-up") },
  ],
  [
    "auth-undeclared",
    "the card is silent on auth",
    {
      options: guarded,
      card: (card) => Object.assign(card, { securitySchemes: undefined, securityRequirements: undefined }),
    },
    { auth: AUTH },
    { severity: "error" },
  ],
  [
    "auth-undeclared",
    "the scheme is not required",
    { options: guarded, card: (card) => delete card.securityRequirements },
    {},
    { severity: "warning" },
  ],
  [
    "auth-challenge",
    "a 401 names no scheme",
    { options: guarded, tamper: when(isRest, (response) => withHeaders(response, { "www-authenticate": null })) },
  ],
  ["credentials-refused", "the token is not taken", { options: guarded }, { auth: "Bearer another-token" }],
];
