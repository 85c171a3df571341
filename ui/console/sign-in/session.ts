/** The operator's token, which stays in this tab, and the two halves of a sign-in at the identity provider. */
import { type Access, request } from "../operator.ts";

const TOKEN_KEY = "errand.console.token";
const NAME_KEY = "errand.console.name";
const PENDING_KEY = "errand.console.pending";
/** Set from a sign-out to the next sign-in at the provider. It outlives the tab, as the provider's own session does. */
const SIGNED_OUT_KEY = "errand.console.signed-out";

export const NOBODY: Access = { base: "api/", token: "" };

export function savedAccess(): Access | undefined {
  const token = sessionStorage.getItem(TOKEN_KEY);
  return token ? { ...NOBODY, token, name: savedName() } : undefined;
}

export function savedName(): string {
  return sessionStorage.getItem(NAME_KEY) ?? "";
}

export function saveAccess(token: string, name = ""): void {
  sessionStorage.setItem(TOKEN_KEY, token);
  sessionStorage.setItem(NAME_KEY, name);
}

export function forgetAccess(): void {
  sessionStorage.removeItem(TOKEN_KEY);
}

/** The next sign-in must not let the same person in again without a question. */
export function rememberSignOut(): void {
  localStorage.setItem(SIGNED_OUT_KEY, "true");
}

const pageAddress = (): string => location.origin + location.pathname;

/** After a failed sign-in or a sign-out, the provider asks who is there, even if it knows already. */
export async function leaveForProvider(hasFailed: boolean): Promise<void> {
  const anew = hasFailed || localStorage.getItem(SIGNED_OUT_KEY) !== null;
  const response = await request("sign-in/start", { body: { page: pageAddress(), anew }, as: NOBODY });
  const { url, verifier }: { url: string; verifier: string } = await response.json();
  sessionStorage.setItem(PENDING_KEY, JSON.stringify({ verifier, place: location.hash }));
  location.assign(url);
}

/** Call it once, when the page loads. It does nothing unless the provider has just sent the browser back. */
export async function returnFromProvider(): Promise<void> {
  const answer = location.search;
  if (!new URLSearchParams(answer).has("state")) return;
  const pending: { verifier: string; place: string } | null = JSON.parse(sessionStorage.getItem(PENDING_KEY) ?? "null");
  sessionStorage.removeItem(PENDING_KEY);
  // The code must stay in no address bar, history or copied link.
  history.replaceState(null, "", pageAddress() + (pending?.place ?? ""));
  if (!pending) throw new Error("That sign-in did not begin in this tab. Sign in again.");
  const body = { page: pageAddress(), verifier: pending.verifier, answer };
  const { token }: { token: string } = await (await request("sign-in/finish", { body, as: NOBODY })).json();
  saveAccess(token);
  localStorage.removeItem(SIGNED_OUT_KEY);
}
