import { autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { bracketMatching, foldGutter, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";

const NONCE = document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content ?? "";

const READING: Extension = [
  EditorView.cspNonce.of(NONCE),
  EditorView.lineWrapping,
  lineNumbers(),
  syntaxHighlighting(classHighlighter),
  // Mod-Enter does nothing in the editor, because it is the workbench's shortcut to send.
  keymap.of([
    { key: "Mod-Enter", run: () => true },
    ...closeBracketsKeymap,
    ...defaultKeymap,
    ...searchKeymap,
    ...historyKeymap,
  ]),
];
const WRITING: Extension = [
  history(),
  indentOnInput(),
  closeBrackets(),
  bracketMatching(),
  autocompletion({ icons: false }),
];

interface EditorProps {
  label: string;
  value: string;
  /** Without it, the editor is read-only. */
  onChange?(value: string): void;
  /** Plain text instead of JSON. */
  plain?: boolean;
  /** Read once, when the editor is made. */
  extension?: Extension;
  onView?(view: EditorView): void;
}

/** A code editor. It draws only the visible lines, so it can also show megabytes of text. */
export function Editor({ label, value, onChange, plain = false, extension = [], onView }: EditorProps): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const report = useEffectEvent((text: string) => text !== value && onChange?.(text));
  const make = useEffectEvent((isPlain: boolean) => {
    const made = new EditorView({
      parent: parent.current ?? undefined,
      doc: value,
      extensions: [
        READING,
        isPlain ? [] : [json(), foldGutter()],
        onChange ? WRITING : EditorState.readOnly.of(true),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, state }) => docChanged && report(state.doc.toString())),
        extension,
      ],
    });
    onView?.(made);
    return made;
  });

  useEffect(() => {
    const made = make(plain);
    view.current = made;
    return () => made.destroy();
  }, [plain]);

  useEffect(() => {
    const shown = view.current?.state.doc.toString() ?? "";
    // The editor normalizes line endings.
    const text = value.replace(/\r\n?/g, "\n");
    if (shown === text) return;
    // If text was only appended, insert just that, to keep the scroll position and the selection.
    const from = text.startsWith(shown) ? shown.length : 0;
    view.current?.dispatch({ changes: { from, to: shown.length, insert: text.slice(from) } });
  }, [value]);

  return <div className="editor" ref={parent} />;
}
