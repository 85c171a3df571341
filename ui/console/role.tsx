/** Hides what changes something from an operator who can only read. The server refuses those requests in any case. */
import type { ReactNode } from "react";
import { useServerStatus } from "./operator.ts";

export function useMayAct(): boolean {
  return useServerStatus(({ operator }) => operator?.role === "admin");
}

/** @example <IfMayAct><Button onClick={erase}>Erase…</Button></IfMayAct> */
export function IfMayAct({ children }: { children: ReactNode }): ReactNode {
  return useMayAct() && children;
}
