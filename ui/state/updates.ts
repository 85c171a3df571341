/** Polls the local process for updates once a second. */
import { create } from "zustand";
import { ErrandError } from "../../src/protocol/errors.ts";
import { LIMITS, type Updates } from "../../src/workbench/api.ts";
import { api } from "./api.ts";

const INTERVAL_MS = 1000;

export const useUpdates = create<Updates & { link: "unknown" | "up" | "gone" | "refused" }>(() => ({
  link: "unknown",
  notifications: [],
}));

export async function pollUpdates(): Promise<never> {
  for (let after = 0; ; await new Promise((resolve) => setTimeout(resolve, INTERVAL_MS))) {
    try {
      const { served, document, notifications } = await api<Updates>(`updates?after=${after}`);
      after = notifications.at(-1)?.number ?? after;
      const known = useUpdates.getState();
      useUpdates.setState({
        link: "up",
        document,
        served: JSON.stringify(served) === JSON.stringify(known.served) ? known.served : served,
        ...(notifications.length > 0 && {
          notifications: [...known.notifications, ...notifications].slice(-LIMITS.notifications),
        }),
      });
    } catch (error) {
      const refused = error instanceof ErrandError && error.code === "NO_ACCESS";
      // Another process has the port now, and has notifications of its own.
      if (refused) after = 0;
      useUpdates.setState(refused ? { link: "refused", notifications: [] } : { link: "gone" });
    }
  }
}
