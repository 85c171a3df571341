import { KeyRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { offersOf, providerOf } from "../../src/client/auth/offers.ts";
import { equalJson } from "../../src/client/following/reconcile.ts";
import type { Auth } from "../../src/workbench/api.ts";
import { useAction } from "../components/action.ts";
import { Badge, Button, Notice, PagedList, Problem } from "../components/basics.tsx";
import { SelectField, TextField } from "../components/fields.tsx";
import { Agent } from "../state/agent.ts";
import { api, exchangeEvents } from "../state/api.ts";
import type { Tab } from "../state/model.ts";
import { useUpdates } from "../state/updates.ts";
import { changeDraft, replaceInDraft } from "../state/workspace.ts";
import { AUTH_NAMES, authOffers, BLANK, FLOW_NAMES } from "./auth-offers.ts";

type Change = (change: Record<string, string>) => void;

const PLACES = [
  ["header", "Header"],
  ["query", "Query"],
  ["cookie", "Cookie"],
] as const;

export function AuthTab({ tab }: { tab: Tab }): ReactNode {
  const { auth } = tab.draft;
  const hasToken = useUpdates(({ served }) => served?.hasToken === true);
  const change: Change = (fields) => changeDraft(tab.id, { auth: { ...auth, ...fields } });
  const choose = (chosen: Auth): void => {
    if (equalJson(auth, BLANK[auth.kind])) changeDraft(tab.id, { auth: chosen });
    else replaceInDraft(tab.id, { auth: chosen }, "The auth was replaced");
  };
  const kinds = (Object.entries(AUTH_NAMES) as [Auth["kind"], string][]).filter(
    ([kind]) => kind !== "served" || hasToken || auth.kind === kind,
  );
  const offers = tab.card && authOffers(tab.card.card);
  return (
    <div className="padded stack">
      {offers?.length ? (
        <div className="row">
          <span className="muted">The card asks for</span>
          <PagedList of={offers} pageSize={10}>
            {({ label, auth: offered }) =>
              offered ? (
                <Button icon={KeyRound} onClick={() => choose(offered)}>
                  {label}
                </Button>
              ) : (
                <Badge>{label}</Badge>
              )
            }
          </PagedList>
        </div>
      ) : (
        <p className="muted">
          {offers
            ? "The card asks for no auth."
            : "Fetch the Agent Card, and the schemes that it asks for are offered here."}
        </p>
      )}
      <div className="fields">
        <SelectField label="Kind of auth" value={auth.kind} options={kinds} onChange={(kind) => choose(BLANK[kind])} />
        {auth.kind === "bearer" && (
          <TextField label="Token" secret value={auth.token} onChange={(token) => change({ token })} />
        )}
        {auth.kind === "basic" && (
          <>
            <TextField label="User" value={auth.user} onChange={(user) => change({ user })} />
            <TextField label="Password" secret value={auth.password} onChange={(password) => change({ password })} />
          </>
        )}
        {auth.kind === "apiKey" && (
          <>
            <SelectField label="Sent in" value={auth.in} options={PLACES} onChange={(place) => change({ in: place })} />
            <TextField label="Name" value={auth.name} onChange={(name) => change({ name })} />
            <TextField label="Key" secret value={auth.key} onChange={(key) => change({ key })} />
          </>
        )}
        {auth.kind === "oauth" && <OAuthFields tab={tab} auth={auth} change={change} />}
      </div>
      {auth.kind === "oauth" && <SignIn key={JSON.stringify(auth)} tab={tab} />}
      {auth.kind === "served" && <p className="muted">The workbench's process adds it, and only for that server.</p>}
      {/^(bearer|basic|apiKey)$/.test(auth.kind) && (
        <p className="muted">A secret lasts as long as this browser tab. It is never saved or exported.</p>
      )}
    </div>
  );
}

function OAuthFields({ tab, auth, change }: { tab: Tab; auth: Auth & { kind: "oauth" }; change: Change }): ReactNode {
  const [offer] = tab.card ? offersOf(tab.card.card) : [];
  const named = offer && `The card names ${providerOf(offer)}. `;
  return (
    <>
      <SelectField
        label="Flow"
        value={auth.flow}
        options={Object.entries(FLOW_NAMES)}
        hint={auth.flow === "authorizationCode" && "Register http://127.0.0.1/callback as the client's redirect URI."}
        onChange={(flow) => change({ flow })}
      />
      <TextField label="Client id" value={auth.clientId} onChange={(clientId) => change({ clientId })} />
      <TextField
        label="Client secret"
        secret
        value={auth.clientSecret}
        onChange={(clientSecret) => change({ clientSecret })}
      />
      <TextField
        label="Issuer"
        hint={`${named ?? ""}A secret goes only to an issuer that you enter.`}
        value={auth.issuer}
        onChange={(issuer) => change({ issuer })}
      />
      <TextField
        label="Scopes"
        placeholder="Those that the card requires"
        value={auth.scopes}
        onChange={(scopes) => change({ scopes })}
      />
    </>
  );
}

function SignIn({ tab }: { tab: Tab }): ReactNode {
  const action = useAction();
  const [notice, setNotice] = useState<string>();
  const signIn = async (): Promise<void> => {
    for await (const event of exchangeEvents("sign-in", new Agent(tab).target)) {
      if ("end" in event && event.end.failure) throw new Error(event.end.failure);
    }
    setNotice("Signed in. The workbench's process keeps the token in memory, and renews it.");
  };
  const signOut = async (): Promise<void> => {
    await api("sign-out", {});
    setNotice("Every OAuth token has been forgotten.");
  };
  return (
    <>
      <div className="row">
        <Button look="primary" disabled={action.busy} onClick={() => action.run(signIn)}>
          Sign in
        </Button>
        <Button disabled={action.busy} onClick={() => action.run(signOut)}>
          Forget tokens
        </Button>
      </div>
      {action.error ? (
        <Problem error={action.error} />
      ) : (
        notice && !action.busy && <Notice tone="good">{notice}</Notice>
      )}
    </>
  );
}
