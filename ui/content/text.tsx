/** Renders an agent's text. HTML in it stays text, and no URL in it is fetched. */
import { Component, type ComponentType, createContext, memo, type ReactNode, use, useDeferredValue } from "react";
import Markdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { OutsideLink, Scroller, Several } from "../components/basics.tsx";

const LONGEST_BLOCK = 5000;
const PIECE = 50_000;

const COMPONENTS: Components = {
  a: ({ href, children }) => <OutsideLink href={href}>{children}</OutsideLink>,
  img: ({ src, alt }) => (
    <OutsideLink href={String(src ?? "")}>[Image, not loaded: {alt || String(src ?? "")}]</OutsideLink>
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
class OrPlain extends Component<{ text: string; children: ReactNode }, { failed: boolean }> {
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
    <OrPlain text={settled}>
      <Rendered text={settled} />
    </OrPlain>
  );
}

interface ViewerProps {
  label: string;
  value: string;
  plain: boolean;
}

function Pieces({ label, value }: ViewerProps): ReactNode {
  const starts = Array.from({ length: Math.ceil(value.length / PIECE) }, (_, index) => index * PIECE);
  return (
    <Scroller label={label} className="pieces" role="group">
      <pre>
        <Several of={starts} most={1}>
          {(start) => value.slice(start, start + PIECE)}
        </Several>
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
  if (text.length > LONGEST_BLOCK || json) {
    return (
      <div className="boxed">
        <View label={json ? "Data" : "Text"} value={text} plain={!json} />
      </div>
    );
  }
  return <pre className="verbatim">{text}</pre>;
}
