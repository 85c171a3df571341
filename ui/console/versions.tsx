import type { ReactNode } from "react";
import { ExactParts } from "../content/exact-parts.tsx";

/** Shows an operation as it was recorded, next to what the code does now. */
export function Versions({ of: { was, now } }: { of: { was: string; now: string } }): ReactNode {
  return (
    <dl className="versions">
      <div>
        <dt>Recorded</dt>
        <dd>
          <ExactParts of={[{ text: was }]} />
        </dd>
      </div>
      <div>
        <dt>The code now</dt>
        <dd>
          <ExactParts of={[{ text: now }]} />
        </dd>
      </div>
    </dl>
  );
}
