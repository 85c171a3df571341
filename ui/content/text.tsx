/** Renders an agent's text. HTML in it stays text, and no URL in it is fetched. */
import { Component, type ComponentType, createContext, memo, type ReactNode, use, useDeferredValue } from "react";
import Markdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { ExternalLink, PagedList, Scroller } from "../components/basics.tsx";

const MAX_INLINE_LENGTH = 5000;
const PIECE_LENGTH = 50_000;

const COMPONENTS: Components = {
  a: ({ href, children }) => <ExternalLink href={href}>{children}</ExternalLink>,
  img: ({ src, alt }) => (
    <ExternalLink href={String(src ?? "")}>[Image, not loaded: {alt || String(src ?? "")}]</ExternalLink>
  ),
  input: ({ checked }) => <span>{checked ? "☑" : "☐"}</span>,
};

const Rendered = memo(({ text }: { text: string }) => (
  <div className="markdown">
    <Markdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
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

/** Renders Markdown. Use it only for text that passes `isCheap`. */
export function Prose({ text }: { text: string }): ReactNode {
  const settled = useDeferredValue(text);
  return (
    <PlainTextFallback text={settled}>
      <Rendered text={settled} />
    </PlainTextFallback>
  );
}

interface ViewerProps {
  label: string;
  value: string;
  plain: boolean;
}

function Pieces({ label, value }: ViewerProps): ReactNode {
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
export const Viewer = createContext<ComponentType<ViewerProps>>(Pieces);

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
