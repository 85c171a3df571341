/** The console on a port of its own, behind the admin token. */
import { LogOut } from "lucide-react";
import { type ReactNode, useCallback, useEffect, useState } from "react";
import { useAction } from "../components/action.ts";
import { Button, IconButton, Notice, Problem } from "../components/basics.tsx";
import { Form, TextField } from "../components/fields.tsx";
import { type Theme, ThemeButton, useTheme } from "../components/theme.tsx";
import logo from "../logo.svg";
import { Console } from "./console.tsx";
import { type Access, ApiError, request, useOperatorApi, useServerStatus } from "./operator.ts";

const BASE = "api/";
const TOKEN_KEY = "errand.console.token";
const NAME_KEY = "errand.console.name";
const THEME_KEY = "errand.console.theme";
const WRONG = "That is not this server's admin token.";

function savedAccess(): Access | undefined {
  const token = sessionStorage.getItem(TOKEN_KEY);
  return token ? { base: BASE, token, name: sessionStorage.getItem(NAME_KEY) ?? "" } : undefined;
}

function savedTheme(): Theme {
  const theme = localStorage.getItem(THEME_KEY);
  return theme === "light" || theme === "dark" ? theme : "system";
}

export function ConsolePage(): ReactNode {
  const [access, setAccess] = useState(savedAccess);
  const [theme, setTheme] = useState(savedTheme);
  const isRefused = useServerStatus(({ link }) => link === "refused");
  const [wasRefused, setWasRefused] = useState(false);
  useTheme(theme);
  useOperatorApi(access);
  const changeTheme = (next: Theme): void => {
    localStorage.setItem(THEME_KEY, next);
    setTheme(next);
  };
  const signOut = useCallback((isForced: boolean): void => {
    sessionStorage.removeItem(TOKEN_KEY);
    setAccess(undefined);
    setWasRefused(isForced);
  }, []);
  useEffect(() => {
    if (isRefused) signOut(true);
  }, [isRefused, signOut]);

  if (!access) return <SignIn wasRefused={wasRefused} onSignedIn={() => setAccess(savedAccess())} />;
  return (
    <main className="console-page">
      <Console
        before={<Brand />}
        after={
          <>
            <ThemeButton theme={theme} onChange={changeTheme} />
            <IconButton
              icon={LogOut}
              label={access.name ? `Sign out ${access.name}` : "Sign out"}
              onClick={() => signOut(false)}
            />
          </>
        }
      />
    </main>
  );
}

function Brand(): ReactNode {
  return (
    <h1 className="brand">
      <img src={logo} alt="" />
      <span className="wording">
        Errand <span className="muted">console</span>
      </span>
    </h1>
  );
}

function SignIn({ wasRefused, onSignedIn }: { wasRefused: boolean; onSignedIn(): void }): ReactNode {
  const [typed, setTyped] = useState("");
  const [name, setName] = useState(() => sessionStorage.getItem(NAME_KEY) ?? "");
  const action = useAction();
  const signIn = async (): Promise<void> => {
    const token = typed.trim();
    // A browser refuses to send a header with any other character.
    if (!/^[ -~]+$/.test(token)) throw new Error(WRONG);
    await request("server", { as: { base: BASE, token } }).catch((error: unknown) => {
      throw error instanceof ApiError && error.status === 401 ? new Error(WRONG) : error;
    });
    sessionStorage.setItem(TOKEN_KEY, token);
    sessionStorage.setItem(NAME_KEY, name.trim());
    onSignedIn();
  };
  return (
    <main className="console-page">
      <Form className="sign-in stack" onSubmit={() => action.run(signIn)}>
        <Brand />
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
    </main>
  );
}
