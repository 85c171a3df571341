/** The console's routes are URL fragments: `#/tasks?state=…`, `#/tasks/<id>/audit`. */
import { useSyncExternalStore } from "react";

export type Query = Record<string, string | undefined>;

export interface Route {
  path: string[];
  query: Query;
}

function subscribe(onChange: () => void): () => void {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}

export function useFragment(): string {
  return useSyncExternalStore(subscribe, () => location.hash);
}

export function isInConsole(fragment: string): boolean {
  return fragment.startsWith("#/");
}

export function parseRoute(fragment: string): Route {
  const [, path = "", query = ""] = /^#\/([^?]*)\??(.*)/s.exec(fragment) ?? [];
  return { path: path.split("/").map(decoded), query: Object.fromEntries(new URLSearchParams(query)) };
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/** Adds a query to a path, without the empty values. */
export function withQuery(path: string, query: Query): string {
  const search = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return search.size > 0 ? `${path}?${search}` : path;
}

export function taskAddress(id: string, pane?: string): string {
  return `#/tasks/${encodeURIComponent(id)}${pane ? `/${pane}` : ""}`;
}

export function navigate(address: string): void {
  location.hash = address;
}

/** Navigates without adding a history entry. */
export function replaceRoute(address: string): void {
  location.replace(address);
}

export function leaveConsole(): void {
  if (isInConsole(globalThis.location?.hash ?? "")) navigate("");
}
