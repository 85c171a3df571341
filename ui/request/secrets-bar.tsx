import { LockKeyhole, LockKeyholeOpen } from "lucide-react";
import { type ReactNode, useDeferredValue, useMemo } from "react";
import { MIN_SECRET_LENGTH } from "../../src/client/tap.ts";
import { Button } from "../components/basics.tsx";
import { shorten } from "../components/format.ts";
import { usePlainMarks, useSecretMarks } from "../state/marks.ts";
import type { Draft } from "../state/model.ts";
import { leftOutOf, Scrubber } from "../state/secrets.ts";
import { currentScrubber, markSecret, useWorkspace } from "../state/workspace.ts";

const MAX_SHOWN = 5;

/** Says which values of the URL and the body are not saved, and lets the user overrule that either way. */
export function SecretsBar({ draft, selection }: { draft: Draft; selection: string }): ReactNode {
  const [secret, notSecret] = [useSecretMarks(({ values }) => values), usePlainMarks(({ values }) => values)];
  const { endpoint, body } = useDeferredValue(draft);
  const [leftOut, kept] = useMemo(() => {
    const find = (scrubber: Scrubber): string[] => [
      ...new Set([...leftOutOf(endpoint, scrubber.url(endpoint)), ...leftOutOf(body, scrubber.text(body))]),
    ];
    const now = find(currentScrubber());
    const guessed = notSecret?.length ? find(new Scrubber(useWorkspace.getState(), { secret })) : [];
    return [now, guessed.filter((value) => !now.includes(value))];
  }, [endpoint, body, secret, notSecret]);
  const selected = selection.trim().replace(/^"|"$/g, "");
  const mayMark = selected.length >= MIN_SECRET_LENGTH && !/["\n]/.test(selected) && !leftOut.includes(selected);
  const markable = [...new Set([...kept, ...(mayMark ? [selected] : [])])];
  if (leftOut.length + markable.length === 0) return null;
  return (
    <section className="secrets-bar" aria-label="Secrets">
      {leftOut.slice(0, MAX_SHOWN).map((value) => (
        <div key={value} className="row">
          <small className="grow">
            <code>{shorten(value, 5)}</code> is sent, but not saved or exported.
            {notSecret?.includes(value) && " It is also a credential or a secret variable."}
          </small>
          {!notSecret?.includes(value) && (
            <Button look="quiet" icon={LockKeyholeOpen} onClick={() => markSecret(value, false)}>
              Not a secret
            </Button>
          )}
        </div>
      ))}
      {markable.slice(0, MAX_SHOWN).map((value) => (
        <div key={value} className="row">
          <small className="grow">
            <code>{shorten(value, 24)}</code> is saved.
          </small>
          <Button look="quiet" icon={LockKeyhole} onClick={() => markSecret(value)}>
            Mark as secret
          </Button>
        </div>
      ))}
    </section>
  );
}
