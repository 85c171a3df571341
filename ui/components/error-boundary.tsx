import { Component, type ReactNode } from "react";
import { Notice } from "./basics.tsx";

/** An error boundary, so that bad data from an agent breaks only one view. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return this.props.children;
    return <Notice tone="bad">This view cannot be shown: {error.message}. Reload the page, or go to another.</Notice>;
  }
}
