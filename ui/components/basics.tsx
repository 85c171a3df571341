/** Small components that every view uses. */
import { Check, CircleAlert, CircleCheck, Copy, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import { type ButtonHTMLAttributes, Children, type ComponentProps, type ReactNode, useState } from "react";
import { isInterrupted, stateName } from "../../src/protocol/states.ts";
import type { TaskState } from "../../src/protocol/types.ts";

export type Tone = "plain" | "info" | "good" | "warn" | "bad";

interface ButtonProps extends ButtonHTMLAttributes<HTMLButtonElement> {
  icon?: LucideIcon;
  look?: "plain" | "primary" | "quiet" | "danger" | "destructive";
}

/** A browser takes the focus from a disabled button. So while this one has the focus, it only acts as disabled. */
export function Button(props: ButtonProps): ReactNode {
  const { icon: Icon, look = "plain", className = "", disabled, onClick, children, ...rest } = props;
  const [hasFocus, setHasFocus] = useState(false);
  return (
    <button
      type="button"
      className={`button ${look} ${className}${disabled ? " disabled" : ""}`}
      disabled={disabled && !hasFocus}
      aria-disabled={disabled || undefined}
      onClick={disabled ? (event) => event.preventDefault() : onClick}
      onFocus={() => setHasFocus(true)}
      onBlur={() => setHasFocus(false)}
      {...rest}
    >
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function IconButton({ label, className = "", ...rest }: ButtonProps & { label: string }): ReactNode {
  return <Button look="quiet" className={`square ${className}`} aria-label={label} title={label} {...rest} />;
}

/** With `children` it has a caption, and otherwise only an icon. */
export function CopyButton({
  label,
  text,
  children,
}: {
  label: string;
  text: () => string | Promise<string>;
  children?: ReactNode;
}): ReactNode {
  const [done, setDone] = useState(false);
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(await text());
    setDone(true);
    setTimeout(() => setDone(false), 1500);
  };
  // A page that came over plain HTTP from another machine has no clipboard.
  if (!isSecureContext) return null;
  const icon = done ? Check : Copy;
  return children ? (
    <Button icon={icon} onClick={copy}>
      {children}
    </Button>
  ) : (
    <IconButton icon={icon} label={label} onClick={copy} />
  );
}

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

const STATE_TONES: Partial<Record<TaskState, Tone>> = {
  TASK_STATE_WORKING: "info",
  TASK_STATE_COMPLETED: "good",
  TASK_STATE_FAILED: "bad",
  TASK_STATE_REJECTED: "bad",
};

export function StateBadge({ state }: { state: TaskState }): ReactNode {
  return <Badge tone={isInterrupted(state) ? "warn" : STATE_TONES[state]}>{stateName(state)}</Badge>;
}

const NOTICE_ICONS = { plain: Info, info: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

export function Notice({ tone = "plain", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  const Icon = NOTICE_ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon aria-hidden />
      <div>{children}</div>
    </div>
  );
}

export function Problem({ error }: { error: Error | undefined }): ReactNode {
  return error && <Notice tone="bad">{error.message}</Notice>;
}

export function Sentences({ of }: { of: Iterable<string> }): ReactNode {
  return (
    <ul className="sentences">
      {[...new Set(of)].map((sentence) => (
        <li key={sentence}>{sentence}</li>
      ))}
    </ul>
  );
}

export function Breaches({ of }: { of: string[] }): ReactNode {
  if (of.length === 0) return null;
  return (
    <Notice tone="warn">
      <strong>This breaks the rules</strong>
      <Sentences of={of} />
    </Notice>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <Icon aria-hidden />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** A link to an untrusted URL. Anything but http or https is shown as text. */
export function ExternalLink({ href = "", children = href }: { href?: string; children?: ReactNode }): ReactNode {
  if (!/^https?:\/\//i.test(href)) return <span>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

export function Facts({ of }: { of: [name: string, value: ReactNode][] }): ReactNode {
  return (
    <dl className="facts">
      {of.map(
        ([name, value]) =>
          value !== undefined && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** Renders a list whose items have no keys, `pageSize` items at a time, because an agent can make it any length. */
export function PagedList<Item>({
  of,
  pageSize,
  children,
}: {
  of: readonly Item[];
  pageSize: number;
  children: (item: Item, index: number) => ReactNode;
}): ReactNode {
  const [shown, setShown] = useState(pageSize);
  return (
    <>
      {Children.toArray(of.slice(0, shown).map(children))}
      {of.length > shown && (
        <Button onClick={() => setShown(shown + pageSize)}>
          Show more ({(of.length - shown).toLocaleString("en")} left)
        </Button>
      )}
    </>
  );
}

/** A scrollable region that can also be scrolled with the keyboard. */
export function Scroller({ label, className = "", ...rest }: ComponentProps<"section"> & { label: string }): ReactNode {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable region must be focusable (WCAG 2.1.1)
  return <section className={`scroller ${className}`} aria-label={label} tabIndex={0} {...rest} />;
}
