import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { isSupported } from "../../src/client/discovery/selection.ts";
import type { AgentInterface } from "../../src/protocol/card-types.ts";
import { asksApproval } from "../../src/protocol/skill-approvals.ts";
import { takesCorrections } from "../../src/protocol/steering.ts";
import type { CardResult } from "../../src/workbench/api.ts";
import { Badge, Button, ExternalLink, Facts, PagedList, Sentences } from "../components/basics.tsx";
import { authOffers } from "../request/auth-offers.ts";
import { targetOf } from "../state/cards.ts";
import type { Tab } from "../state/model.ts";
import { changeDraft } from "../state/workspace.ts";

const PAGE_SIZE = 30;

export function Overview({ tab, result }: { tab: Tab; result: CardResult }): ReactNode {
  const {
    capabilities,
    supportedInterfaces,
    skills,
    provider,
    documentationUrl,
    defaultInputModes,
    defaultOutputModes,
  } = result.card;
  const { streaming, pushNotifications, extendedAgentCard, extensions = [] } = capabilities;
  const abilities = Object.entries({
    Streaming: streaming,
    "Push notifications": pushNotifications,
    "Extended card": extendedAgentCard,
    Corrections: takesCorrections(result.card),
  });
  const auth = authOffers(result.card).map(({ label }) => label);
  return (
    <div className="stack">
      <h3>Interfaces</h3>
      {supportedInterfaces.length === 0 && <p className="muted">The card gives no address.</p>}
      <PagedList of={supportedInterfaces} pageSize={PAGE_SIZE}>
        {(one) => <Interface tab={tab} chosen={one} cardUrl={result.url} />}
      </PagedList>
      <h3>About</h3>
      <Facts
        of={[
          [
            "Capabilities",
            <span key="all" className="row">
              {abilities.map(([name, has]) => (
                <Badge key={name} tone={has ? "good" : "plain"}>
                  {has ? name : `No ${name.toLowerCase()}`}
                </Badge>
              ))}
            </span>,
          ],
          ["Auth", auth.length > 0 ? <Sentences key="all" of={auth.slice(0, PAGE_SIZE)} /> : "None"],
          ["Takes", defaultInputModes.join(", ") || undefined],
          ["Gives", defaultOutputModes.join(", ") || undefined],
          [
            "Extensions",
            extensions.length > 0 ? (
              <Sentences
                key="all"
                of={extensions.slice(0, PAGE_SIZE).map(({ uri, required }) => (required ? `${uri} (required)` : uri))}
              />
            ) : undefined,
          ],
          [
            "Provider",
            provider && (
              <ExternalLink key="link" href={provider.url}>
                {provider.organization}
              </ExternalLink>
            ),
          ],
          ["Documentation", documentationUrl && <ExternalLink key="link" href={documentationUrl} />],
        ]}
      />
      <h3>Skills</h3>
      {skills.length === 0 && <p className="muted">The card lists none.</p>}
      <PagedList of={skills} pageSize={PAGE_SIZE}>
        {({ id, name, description, tags, examples = [] }) => (
          <div className="panel skill">
            <p>
              <strong>{name}</strong> <code className="muted">{id}</code>{" "}
              {asksApproval(result.card, id) && <Badge tone="warn">Asks for approval</Badge>}
            </p>
            <p>{description}</p>
            <small>
              {[tags.join(", "), ...examples.slice(0, 5).map((example) => `“${example}”`)].filter(Boolean).join(" · ")}
            </small>
          </div>
        )}
      </PagedList>
    </div>
  );
}

function Interface({ tab, chosen, cardUrl }: { tab: Tab; chosen: AgentInterface; cardUrl: string }): ReactNode {
  const { protocolBinding, protocolVersion, url, tenant } = chosen;
  const use = (): ReactNode => {
    if (!isSupported(chosen)) return <small>The workbench does not speak this one</small>;
    try {
      const target = targetOf(chosen, cardUrl);
      const isUsed = Object.entries(target).every(([name, value]) => tab.draft[name as keyof typeof target] === value);
      if (isUsed)
        return (
          <Badge tone="good">
            <Check aria-hidden /> In use
          </Badge>
        );
      return <Button onClick={() => changeDraft(tab.id, target)}>Use this interface</Button>;
    } catch (error) {
      return <small>{(error as Error).message}</small>;
    }
  };
  return (
    <fieldset className="file interface" aria-label={`${protocolBinding} ${protocolVersion}`}>
      <Badge>
        {protocolBinding} {protocolVersion}
      </Badge>
      <code className="grow" title={url}>
        {url} {tenant && <span className="muted">tenant {tenant}</span>}
      </code>
      {use()}
    </fieldset>
  );
}
