/** The console on a port of its own, behind a sign-in. */
import { LogOut } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { Badge, IconButton } from "../components/basics.tsx";
import { type Theme, ThemeButton, useTheme } from "../components/theme.tsx";
import logo from "../logo.svg";
import { Console } from "./console.tsx";
import { useOperatorApi, useServerStatus } from "./operator.ts";
import { forgetAccess, rememberSignOut, savedAccess } from "./sign-in/session.ts";
import { type Ending, SignIn } from "./sign-in/sign-in.tsx";

const THEME_KEY = "errand.console.theme";

function savedTheme(): Theme {
  const theme = localStorage.getItem(THEME_KEY);
  return theme === "light" || theme === "dark" ? theme : "system";
}

/** `failure` is that of a sign-in at the provider, from which the browser has just come back. */
export function ConsolePage({ failure }: { failure: Error | undefined }): ReactNode {
  const [access, setAccess] = useState(savedAccess);
  const [theme, setTheme] = useState(savedTheme);
  const isRefused = useServerStatus(({ link }) => link === "refused");
  const operator = useServerStatus((status) => status.operator);
  const [ending, setEnding] = useState<Ending | undefined>(failure);
  useTheme(theme);
  useOperatorApi(access);
  const changeTheme = (next: Theme): void => {
    localStorage.setItem(THEME_KEY, next);
    setTheme(next);
  };
  const signOut = (why: Ending): void => {
    forgetAccess();
    if (why === "left") rememberSignOut();
    setAccess(undefined);
    setEnding(why);
  };
  const onRefused = useEffectEvent(() => signOut("refused"));
  useEffect(() => {
    if (isRefused) onRefused();
  }, [isRefused]);

  if (!access) {
    return (
      <main className="console-page">
        <div className="sign-in stack">
          <Brand />
          <SignIn ending={ending} onSignedIn={() => setAccess(savedAccess())} />
        </div>
      </main>
    );
  }
  const name = operator?.name ?? access.name;
  return (
    <main className="console-page">
      <Console
        before={<Brand />}
        after={
          <>
            {operator?.name && <small className="signed-in wording">{operator.name}</small>}
            {operator?.role === "reader" && <Badge>read only</Badge>}
            <ThemeButton theme={theme} onChange={changeTheme} />
            <IconButton icon={LogOut} label={name ? `Sign out ${name}` : "Sign out"} onClick={() => signOut("left")} />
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
