import { IdCard } from "lucide-react";
import { type ReactNode, useState } from "react";
import { CARD_PATH } from "../../src/protocol/methods.ts";
import type { CardResult } from "../../src/workbench/api.ts";
import { useAction } from "../components/action.ts";
import { Badge, Button, Empty, Notice, Problem, Sentences } from "../components/basics.tsx";
import { Editor } from "../components/editor.tsx";
import { Form, Input } from "../components/fields.tsx";
import { pretty, shorten } from "../components/format.ts";
import { Tabs } from "../components/tabs.tsx";
import { SaveCardButton } from "../spec/save-card.tsx";
import { fetchCard, fetchExtendedCard } from "../state/cards.ts";
import type { Tab } from "../state/model.ts";
import { changeDraft, changeTab, tabById } from "../state/workspace.ts";
import { NEW_CARD, useCardDrafts } from "./card-draft.ts";
import { CardEditor } from "./card-editor.tsx";
import { Findings } from "./findings.tsx";
import { Overview } from "./overview.tsx";
import { Signature } from "./signature.tsx";

export function CardView({ tab }: { tab: Tab }): ReactNode {
  const action = useAction();
  // An extended card is private, so it is shown but not saved.
  const [extended, setExtended] = useState<CardResult>();
  const [guarded, setGuarded] = useState(false);
  const fetchAs = (options: { guarded: boolean; probe?: boolean }): Promise<boolean> =>
    action.run(async () => {
      setExtended(undefined);
      await fetchCard(tab, options).catch((error: unknown) => {
        // The last card, with its verdict, would look like the answer to this fetch.
        if (!options.probe && tabById(tab.id)?.card === tab.card) changeTab(tab.id, { card: undefined });
        throw error;
      });
      setGuarded(options.guarded);
    });
  const hasDraft = useCardDrafts((drafts) => tab.id in drafts);
  const result = extended ?? tab.card;
  const isGuarded =
    /^(UNAUTHENTICATED|PERMISSION_DENIED)$/.test(action.error?.code ?? "") &&
    /is not public/.test(action.error?.message ?? "");

  const findings = result && (
    <div className="stack">
      <Findings result={result} />
      {!extended && (
        <div className="row">
          <Button disabled={action.busy} onClick={() => fetchAs({ guarded, probe: true })}>
            Probe the interfaces
          </Button>
          <small>Calls each with the request's auth, as errand check does. It starts no work.</small>
        </div>
      )}
    </div>
  );
  return (
    <div className="padded stack page">
      <Form className="filters" onSubmit={() => fetchAs({ guarded: false })}>
        <Input
          aria-label="Agent Card URL"
          className="mono"
          placeholder={`https://agent.example${CARD_PATH}`}
          value={tab.draft.cardUrl}
          onChange={(cardUrl) => changeDraft(tab.id, { cardUrl })}
        />
        <Button type="submit" look="primary" disabled={action.busy}>
          Fetch public Agent Card
        </Button>
      </Form>
      {isGuarded ? (
        <Notice tone="bad">
          <p>The Agent Card is not public.</p>
          <Button onClick={() => fetchAs({ guarded: true })}>Fetch it with the request's auth</Button>
        </Notice>
      ) : (
        <Problem error={action.error} />
      )}
      {!result && hasDraft && <CardEditor tabId={tab.id} card={undefined} />}
      {!result && !hasDraft && (
        <Empty icon={IdCard} title="No card yet">
          <p>
            Give the card's URL, or the agent's. The fetch carries no credentials, follows no redirect, and leaves the
            request's URL as it is.
          </p>
          <Button onClick={() => useCardDrafts.set(tab.id, { text: pretty(NEW_CARD) })}>Write a new card</Button>
        </Empty>
      )}
      {result && (
        <>
          <header className="card-head">
            <div className="row">
              <h2>{shorten(result.card.name, 200) || "(no name)"}</h2>
              {result.card.version && <Badge>version {shorten(result.card.version, 40)}</Badge>}
              {extended && <Badge tone="info">Extended card</Badge>}
              <Signature result={result} />
              <span className="grow" />
              <SaveCardButton tab={tab} card={result} extended={extended !== undefined} />
              {extended ? (
                <Button onClick={() => setExtended(undefined)}>Show the public card</Button>
              ) : (
                <Button
                  disabled={action.busy}
                  onClick={() => action.run(async () => setExtended(await fetchExtendedCard(tab)))}
                >
                  Fetch extended card
                </Button>
              )}
            </div>
            <p>{result.card.description}</p>
            <small>
              {result.isSnapshot ? "A snapshot from the document, which may be out of date" : `From ${result.url}`}
            </small>
          </header>
          {result.misses.length > 0 && (
            <Notice>
              <p>These places were tried first:</p>
              <Sentences of={result.misses} />
            </Notice>
          )}
          <Tabs
            className="flowing"
            label="Agent Card"
            panes={[
              { id: "overview", label: "Overview", content: <Overview tab={tab} result={result} /> },
              { id: "findings", label: "Findings", note: result.findings.length, content: findings },
              {
                id: "json",
                label: "JSON",
                content: (
                  <div className="boxed tall">
                    <Editor label="The card as JSON" value={pretty(result.json)} />
                  </div>
                ),
              },
              {
                id: "editor",
                label: "Editor",
                note: hasDraft && "edited",
                content: <CardEditor tabId={tab.id} card={result.json} />,
              },
            ]}
          />
        </>
      )}
    </div>
  );
}
