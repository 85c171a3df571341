/** Renders an agent's text. HTML in it stays text, and no URL in it is fetched. */
import { Component, type ComponentType, createContext, memo, type ReactNode, use, useDeferredValue } from "react";
import Markdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { ExternalLink, PagedList, Scroller } from "../components/basics.tsx";
import { Code, languageOf } from "./code.tsx";
import { literalMarks } from "./literal-marks.ts";

const MAX_INLINE_LENGTH = 5000;
const PIECE_LENGTH = 50_000;

/** A heading, a list, a quote, a table, code, emphasis or a link. Text with none of them is shown as it is. */
const MARKUP =
  /^ {0,3}(#{1,6} |[-*+] |\d+[.)] |> |~~~)|^[ |:]*-{3}[-: ]*\||`|(^|\s)[*_]{1,2}[\p{L}\p{N}]|\*\*\S|\]\(|https?:\/\//mu;

const COMPONENTS: Components = {
  a: ({ href, children }) => <ExternalLink href={href}>{children}</ExternalLink>,
  img: ({ src, alt }) => (
    <ExternalLink href={String(src ?? "")}>[Image, not loaded: {alt || String(src ?? "")}]</ExternalLink>
  ),
  code({ className, children = "" }) {
    const language = languageOf(String(children), className?.replace("language-", ""));
    return language ? <Code text={String(children)} language={language} /> : <code>{children}</code>;
  },
  input: ({ checked }) => <span>{checked ? "☑" : "☐"}</span>,
};

const Rendered = memo(({ text, isDeclared }: { text: string; isDeclared: boolean }) => (
  <div className="markdown">
    <Markdown
      remarkPlugins={[[remarkGfm, { singleTilde: false }], ...(isDeclared ? [] : [literalMarks])]}
      components={COMPONENTS}
    >
      {text}
    </Markdown>
  </div>
));

/** Falls back to plain text if the Markdown nests too deeply for the parser. */
class PlainTextFallback extends Component<{ text: string; children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError(): { failed: boolean } {
    return { failed: true };
  }

  override render(): ReactNode {
    return this.state.failed ? <Verbatim text={this.props.text} /> : this.props.children;
  }
}

/** Renders Markdown, unless `type` says that it is plain text. Use it only for text that passes `isCheap`. */
export function Prose({ text, type }: { text: string; type: string }): ReactNode {
  const settled = useDeferredValue(text);
  const isDeclared = type === "text/markdown";
  if (!isDeclared && (type !== "" || !MARKUP.test(settled))) return <p className="wrapped">{settled}</p>;
  return (
    <PlainTextFallback text={settled}>
      <Rendered text={settled} isDeclared={isDeclared} />
    </PlainTextFallback>
  );
}

interface ViewerProps {
  label: string;
  value: string;
  plain: boolean;
}

function PagedText({ label, value }: ViewerProps): ReactNode {
  const starts = Array.from({ length: Math.ceil(value.length / PIECE_LENGTH) }, (_, index) => index * PIECE_LENGTH);
  return (
    <Scroller label={label} className="pieces" role="group">
      <pre>
        <PagedList of={starts} pageSize={1}>
          {(start) => value.slice(start, start + PIECE_LENGTH)}
        </PagedList>
      </pre>
    </Scroller>
  );
}

/**
 * The component that shows JSON and long texts. The workbench provides its editor; the standalone console uses the
 * default.
 */
export const Viewer = createContext<ComponentType<ViewerProps>>(PagedText);

export function Verbatim({ text, json = false }: { text: string; json?: boolean }): ReactNode {
  const View = use(Viewer);
  if (text.length > MAX_INLINE_LENGTH || json) {
    return (
      <div className="boxed">
        <View label={json ? "Data" : "Text"} value={text} plain={!json} />
      </div>
    );
  }
  return <pre className="verbatim">{text}</pre>;
}
