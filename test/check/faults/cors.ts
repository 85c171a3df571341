import { withHeaders } from "../support.ts";
import { cors, isPreflight, isRest, PAGE, when } from "./planting.ts";

export const CORS_FAULTS = [
  ["cors-blocked", "no page may call", {}, { origin: PAGE }],
  [
    "cors-blocked",
    "a page may not name the version",
    {
      options: { corsOrigins: [PAGE] },
      tamper: when(isPreflight, (response) =>
        withHeaders(response, { "access-control-allow-headers": "content-type" }),
      ),
    },
    { origin: PAGE },
    { message: "A page may not send a2a-version." },
  ],
  [
    "cors-blocked",
    "only the preflight allows the page",
    {
      options: { corsOrigins: [PAGE] },
      tamper: when(isRest, (response) => withHeaders(response, { "access-control-allow-origin": null })),
    },
    { origin: PAGE },
  ],
  ["cors-credentials", "every origin is reflected", { tamper: when(isPreflight, cors()) }, {}, { severity: "error" }],
  [
    "cors-credentials",
    "the wildcard comes with credentials",
    { tamper: when(isPreflight, cors("*")) },
    {},
    { severity: "warning" },
  ],
];
