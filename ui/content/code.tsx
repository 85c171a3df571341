import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import { Children, memo, type ReactNode } from "react";

/** Some grammars take more than linear time, above all on a long line. */
const MAX_LENGTH = 20_000;
const MAX_LINE_LENGTH = 1000;

const highlighter = createLowlight(common);

/** The first of these names that is a known language, if the text is small enough to highlight. */
export function languageOf(text: string, ...names: (string | undefined)[]): string | undefined {
  if (text.length > MAX_LENGTH || text.split("\n").some(({ length }) => length > MAX_LINE_LENGTH)) return undefined;
  return names.find((name) => name && !/^(txt|text)$/.test(name) && highlighter.registered(name));
}

function render(node: RootContent): ReactNode {
  if (node.type !== "element") return node.type === "text" ? node.value : null;
  return (
    <span className={(node.properties.className as string[]).join(" ")}>
      {Children.toArray(node.children.map(render))}
    </span>
  );
}

export const Code = memo(
  ({ text, language }: { text: string; language: string }): ReactNode => (
    <code className="code">{Children.toArray(highlighter.highlight(language, text).children.map(render))}</code>
  ),
);
