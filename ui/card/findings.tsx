import type { ReactNode } from "react";
import type { Severity } from "../../src/card/finding.ts";
import type { CardResult } from "../../src/workbench/api.ts";
import { Badge, Notice, PagedList, Sentences, type Tone } from "../components/basics.tsx";
import { count } from "../components/format.ts";

const TONES: Record<Severity, Tone> = { error: "bad", warning: "warn", info: "plain" };

/** Shows the findings of `errand check`. */
export function Findings({
  result: { findings, probes },
}: {
  result: Pick<CardResult, "findings" | "probes">;
}): ReactNode {
  return (
    <>
      {findings.length === 0 && (
        <Notice tone="good">
          Nothing is wrong with the card{probes && " or its interfaces"}, as far as was checked.
        </Notice>
      )}
      <PagedList of={findings} pageSize={30}>
        {({ severity, rule, where, message, section, fix }) => (
          <div className="finding">
            <Badge tone={TONES[severity]}>{severity}</Badge>
            <div>
              <p>
                <code>{where}</code>: {message} {fix}
              </p>
              <small>
                {rule} · {section}
              </small>
            </div>
          </div>
        )}
      </PagedList>
      {probes && (
        <details className="entry">
          <summary>
            {count(probes.passed.length, "probe")} passed, {probes.skipped.length} skipped
          </summary>
          <Sentences
            of={[
              ...probes.passed.map(({ where, probe }) => `Passed: ${probe}, ${where}`),
              ...probes.skipped.map(({ where, probe, reason }) => `Skipped: ${probe}, ${where}: ${reason}`),
            ]}
          />
        </details>
      )}
    </>
  );
}
