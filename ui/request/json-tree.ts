/** Maps between positions in the editor's JSON text and paths in its value. */
import { ensureSyntaxTree, syntaxTree } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";
import type { SyntaxNode } from "@lezer/common";

const VALUE = /^(Object|Array|String|Number|True|False|Null)$/;

function nameOf(state: EditorState, property: SyntaxNode): string {
  const name = property.getChild("PropertyName");
  return name ? state.sliceDoc(name.from + 1, name.to - 1) : "";
}

function valuesIn(node: SyntaxNode): SyntaxNode[] {
  const values: SyntaxNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) if (VALUE.test(child.name)) values.push(child);
  return values;
}

/** The range to underline for a path: its field's name, or its nearest ancestor that exists. */
export function rangeOf(state: EditorState, path: readonly PropertyKey[]): { from: number; to: number } {
  let [node] = valuesIn((ensureSyntaxTree(state, state.doc.length) ?? syntaxTree(state)).topNode);
  let mark = node?.firstChild ?? node;
  for (const key of path) {
    const property = node?.getChildren("Property").find((one) => nameOf(state, one) === key);
    node = typeof key === "number" ? node && valuesIn(node)[key] : property && valuesIn(property)[0];
    mark = property?.firstChild ?? node?.firstChild ?? node ?? mark;
  }
  return { from: mark?.from ?? 0, to: mark?.to ?? 0 };
}

/** The object or array around a position: its path, with 0 for every index, and its field names. */
export function containerAt(
  state: EditorState,
  at: number,
): { path: PropertyKey[]; isArray: boolean; names: string[] } | undefined {
  let container: SyntaxNode | null = syntaxTree(state).resolveInner(at, 0);
  while (container && !/^(Object|Array)$/.test(container.name)) container = container.parent;
  if (!container) return undefined;
  const path: PropertyKey[] = [];
  for (let node = container.parent; node; node = node.parent) {
    if (node.name === "Property") path.unshift(nameOf(state, node));
    if (node.name === "Array") path.unshift(0);
  }
  const others = container
    .getChildren("Property")
    .filter(({ from, firstChild }) => at < from || at > (firstChild?.to ?? from));
  return { path, isArray: container.name === "Array", names: others.map((property) => nameOf(state, property)) };
}
