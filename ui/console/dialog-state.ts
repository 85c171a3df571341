import { useEffect } from "react";
import { createStore, type StoreApi, useStore } from "zustand";

interface DialogState<Props> {
  store: StoreApi<{ props?: Props }>;
  open(props: Props): void;
  close(): void;
}

/** Keeps a dialog's state outside the button that opens it, because a poll may remove that button at any moment. */
export function dialogState<Props>(): DialogState<Props> {
  const store = createStore<{ props?: Props }>(() => ({}));
  return { store, open: (props) => store.setState({ props }), close: () => store.setState({ props: undefined }) };
}

/** For the one component that renders the dialog. It closes the dialog when the route changes. */
export function useDialog<Props>({ store, close }: DialogState<Props>): Props | undefined {
  useEffect(() => {
    addEventListener("hashchange", close);
    return () => {
      removeEventListener("hashchange", close);
      close();
    };
  }, [close]);
  return useStore(store).props;
}
