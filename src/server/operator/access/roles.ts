/** Reads a person's name and role from the claims of a verified token. */
import type { JWTPayload } from "jose";
import type { Role } from "../../../operator/views.ts";
import { A2AError } from "../../../protocol/errors.ts";
import { quote } from "../../../protocol/json.ts";
import { namesIn, readClaim } from "../../auth/claims.ts";
import type { SignInSettings } from "./settings.ts";

export interface Member {
  name: string;
  /** The person's values of the role claim that the settings name. */
  grants: string[];
}

/** Throws `PERMISSION_DENIED` for anyone who has no role. */
export function memberFrom(claims: JWTPayload, settings: SignInSettings): Member {
  const { oauth, claim, nameClaim, tenant, admins = [], readers = [] } = settings;
  // At many providers, anyone can enter an address that is not theirs.
  const read = (path: string | undefined): string[] =>
    path === undefined || (path === "email" && claims.email_verified !== true) ? [] : namesIn(readClaim(claims, path));
  const [subject] = oauth.subjectClaim ? read(oauth.subjectClaim) : namesIn(claims.sub ?? claims.client_id);
  if (subject === undefined)
    throw denied(`The token has no ${quote(oauth.subjectClaim ?? "sub")} claim to name its subject.`);
  const [name = subject] = read(nameClaim);
  const refusal = (why: string): A2AError => denied(`${quote(name)} is not an operator of this server: ${why}.`);

  if (claims.act !== undefined) throw refusal("the token is for another party that acts in that name");
  if (tenant !== undefined && readClaim(claims, oauth.tenantClaim ?? "") !== tenant)
    throw refusal("the token is not of the tenant in operators.tenant");
  const values = claim === undefined ? [subject] : read(claim);
  if (values.length === 0)
    throw refusal(`the token has no ${claim === "email" ? "verified " : ""}${quote(claim ?? "")} claim`);
  const grants = values.filter((value) => admins.includes(value) || readers.includes(value));
  if (grants.length > 0) return { name, grants };
  const what = claim === undefined ? `the subject ${quote(subject)}` : `a value of the token's ${quote(claim)} claim`;
  throw refusal(`neither operators.admins nor operators.readers has ${what}`);
}

export function roleOf({ grants }: Member, { admins = [], readers = [] }: SignInSettings): Role | undefined {
  if (grants.some((value) => admins.includes(value))) return "admin";
  return grants.some((value) => readers.includes(value)) ? "reader" : undefined;
}

function denied(message: string): A2AError {
  return new A2AError("PERMISSION_DENIED", message);
}
