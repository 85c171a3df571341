import { Monitor, Moon, Sun } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { IconButton } from "./basics.tsx";

const THEMES = { system: [Monitor, "light"], light: [Sun, "dark"], dark: [Moon, "system"] } as const;
export type Theme = keyof typeof THEMES;

export function useTheme(theme: Theme): void {
  useEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
}

export function ThemeButton({ theme, onChange }: { theme: Theme; onChange(theme: Theme): void }): ReactNode {
  const [icon, next] = THEMES[theme];
  return <IconButton icon={icon} label={`Theme: ${theme}. Switch to ${next}`} onClick={() => onChange(next)} />;
}
