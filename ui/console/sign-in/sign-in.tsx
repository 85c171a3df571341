/** The ways in that this server has: its identity provider, the admin token, or both. */
import { type ReactNode, useState } from "react";
import type { SignInWays } from "../../../src/operator/views.ts";
import { useAction } from "../../components/action.ts";
import { Button, Notice, Problem } from "../../components/basics.tsx";
import { Form, TextField } from "../../components/fields.tsx";
import { ApiError, request } from "../operator.ts";
import { usePolled } from "../polling.ts";
import { leaveForProvider, NOBODY, saveAccess, savedName } from "./session.ts";

const WRONG = "That is not this server's admin token.";

/** Why nobody is signed in any more: the server has refused the token, the operator has left, or a sign-in has failed. */
export type Ending = "refused" | "left" | Error;

interface SignInProps {
  ending: Ending | undefined;
  onSignedIn(): void;
}

export function SignIn({ ending, onSignedIn }: SignInProps): ReactNode {
  const ways = usePolled<SignInWays>(
    "ways",
    async (signal) => (await request("sign-in", { as: NOBODY, signal })).json(),
    Infinity,
  );
  const [wantsToken, setWantsToken] = useState(false);
  const leaving = useAction();
  if (!ways.value) return <Problem error={ways.error} />;
  const { provider, token } = ways.value;
  if (!provider && !token) {
    return (
      <Notice tone="warn">
        This server has no sign-in for browsers. Start it with ERRAND_OPERATOR_CLIENT_ID or ERRAND_ADMIN_TOKEN.
      </Notice>
    );
  }
  if (!provider || wantsToken) return <TokenForm wasRefused={ending === "refused"} onSignedIn={onSignedIn} />;
  return (
    <>
      {ending === "refused" && (
        <Notice tone="warn">Your sign-in has ended. Sign in again to go on where you were.</Notice>
      )}
      <Problem error={leaving.error ?? (ending instanceof Error ? ending : undefined)} />
      <Button
        look="primary"
        autoFocus
        disabled={leaving.busy}
        onClick={() => leaving.run(() => leaveForProvider(ending instanceof Error))}
      >
        Sign in with your account
      </Button>
      {token && (
        <Button look="quiet" onClick={() => setWantsToken(true)}>
          Use the admin token
        </Button>
      )}
    </>
  );
}

function TokenForm({ wasRefused, onSignedIn }: { wasRefused: boolean; onSignedIn(): void }): ReactNode {
  const [typed, setTyped] = useState("");
  const [name, setName] = useState(savedName);
  const action = useAction();
  const signIn = async (): Promise<void> => {
    const token = typed.trim();
    // A browser refuses to send a header with any other character.
    if (!/^[ -~]+$/.test(token)) throw new Error(WRONG);
    await request("server", { as: { ...NOBODY, token } }).catch((error: unknown) => {
      throw error instanceof ApiError && error.status === 401 ? new Error(WRONG) : error;
    });
    saveAccess(token, name.trim());
    onSignedIn();
  };
  return (
    <Form className="stack" onSubmit={() => action.run(signIn)}>
      {wasRefused && !action.error && <Notice tone="warn">The server no longer takes your token.</Notice>}
      <TextField
        label="Admin token"
        hint={
          <>
            The server's <code>ERRAND_ADMIN_TOKEN</code>, kept in this tab alone.
          </>
        }
        secret
        required
        autoFocus
        value={typed}
        onChange={setTyped}
      />
      <TextField
        label="Your name (optional)"
        hint="The audit gives it with whatever you do here."
        maxLength={100}
        value={name}
        onChange={setName}
      />
      <Problem error={action.error} />
      <Button type="submit" look="primary" disabled={action.busy}>
        Sign in
      </Button>
    </Form>
  );
}
