import { APP, startOidc } from "../support/oidc.ts";

export const CONSOLE = "errand-console";

/** A provider at which ana is an admin, rui a reader, and cal only a caller, and the options of a server that uses it. */
export async function withPeople(operators = {}) {
  const mail = (name) => ({ email: `${name}@example.com`, email_verified: true });
  const people = {
    ana: { ...mail("ana"), groups: ["staff", "Site reliability"] },
    rui: { ...mail("rui"), groups: ["support"] },
    cal: { ...mail("cal"), groups: ["staff"] },
  };
  const oidc = await startOidc({ people });
  const roles = { claim: "groups", admins: ["Site reliability"], readers: ["support"], nameClaim: "email" };
  return {
    oidc,
    options: {
      oauth: { issuer: oidc.issuer, audience: oidc.audience },
      operators: { ...APP, audience: CONSOLE, ...roles, ...operators },
    },
    tokenOf: (name, more = {}) => oidc.token({ subject: name, audience: CONSOLE, claims: people[name], ...more }),
  };
}

export const ANA = { tenant: "default", subject: "operator:ana@example.com", operator: true, verified: true };
