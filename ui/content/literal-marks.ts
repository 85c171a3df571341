/**
 * Most agents do not say whether their text is Markdown. This plugin puts back what Markdown would take out of text
 * that was not meant as such: `2*3*4`, `__init__`, `\\server\share`, `&amp;`, a list's own numbers, a link definition.
 */
import type { Nodes, Parent, RootContent } from "mdast";

/** What comes before a `*` that multiplies. */
const OPERAND_END = /[A-Za-z\d)\]/]/;

export function literalMarks(): (tree: Nodes, file: { toString(): string }) => void {
  return (tree, file) => restore(tree as Parent, file.toString());
}

function restore(parent: Parent, source: string): void {
  parent.children = parent.children.flatMap((node): RootContent[] => {
    const [start = 0, end = 0] = [node.position?.start.offset, node.position?.end.offset];
    const written = source.slice(start, end);
    if ("children" in node) restore(node, source);
    if (node.type === "emphasis" || node.type === "strong") {
      const mark = { type: "text", value: written.slice(0, node.type === "strong" ? 2 : 1) } as const;
      const isLiteral =
        OPERAND_END.test(source[start - 1] ?? "") || /\d/.test(source[end] ?? "") || /^__\w+__$/.test(written);
      if (isLiteral) return [mark, ...node.children, mark];
    }
    if (node.type === "text" && /[\\&]/.test(written)) {
      // The source of a later line starts with the indent or the > of its block. In a table, \| is how | is written.
      const value = written.replace(/\n[ \t>]*/g, "\n");
      return [{ ...node, value: parent.type === "tableCell" ? value.replaceAll("\\|", "|") : value }];
    }
    if (node.type === "listItem") node.data = { hProperties: { value: /^\d+/.exec(written)?.[0] } };
    if (node.type === "definition") return [{ type: "paragraph", children: [{ type: "text", value: written }] }, node];
    return [node];
  });
}
