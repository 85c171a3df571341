/** The checks and approvals that a task must pass before its message goes to an upstream. */
import { ErrandError, Rejected, type TaskContext } from "../../index.ts";
import { ANY_SKILL } from "../../protocol/delegation.ts";
import { quote } from "../../protocol/json.ts";
import { approvalsFor, type NeededApproval, obtainApprovals, POLICY_STEP, strictest } from "./approvals.ts";
import { hasAllSkills } from "./permissions.ts";
import type { GatewayFile } from "./schema.ts";
import { unboundRefusal } from "./skill-binding.ts";
import type { Upstream } from "./upstream.ts";

const DEFAULT_PATIENCE_MS = 60_000;
const MIN_WAIT_MS = 500;
const MAX_WAIT_MS = 60_000;

/** Stored in the journal. A task from version 0.1.0 has only the array of approvals there. */
interface Policy {
  approvals: NeededApproval[];
  /** Set if the task relies on the upstream running only the named skill. That is checked again after the approvals. */
  unlessBound?: Fallback;
}

/** What happens if the upstream may run other skills: a refusal, or more approvals. */
type Fallback = "refusal" | NeededApproval[];

/** Returns only when the message may be forwarded. */
export async function enforcePolicy(task: TaskContext, upstream: Upstream, file: GatewayFile): Promise<void> {
  const recorded = await task.step(POLICY_STEP, (): Policy | NeededApproval[] => policyFor(task, upstream, file));
  const { approvals, unlessBound }: Policy = Array.isArray(recorded) ? { approvals: recorded } : recorded;
  await obtainApprovals(task, upstream.id, approvals);
  // Approvals can take days, in which the upstream may have been replaced.
  if (unlessBound === undefined || (await checkBinding(task, upstream))) return;
  if (unlessBound === "refusal") throw new Rejected(unboundRefusal(upstream.id));
  await obtainApprovals(task, upstream.id, unlessBound);
}

function policyFor(
  { skill, caller }: TaskContext,
  { id, rules, card, bindsSkill }: Upstream,
  file: GatewayFile,
): Policy {
  const all = strictest(approvalsFor(rules, card, ANY_SKILL));
  if (skill === ANY_SKILL) return { approvals: all };
  const isLimited = !hasAllSkills(file, caller, id);
  const unbound = all.map((rule): NeededApproval => ({ ...rule, unbound: true }));
  if (bindsSkill === false && isLimited) throw new Rejected(unboundRefusal(id));
  if (!bindsSkill) return { approvals: unbound, unlessBound: isLimited ? "refusal" : undefined };

  const approvals = strictest(approvalsFor(rules, card, skill));
  // With no approvals the message is forwarded at once, so no second check is needed.
  if (approvals.length === 0) return { approvals };
  if (isLimited) return { approvals, unlessBound: "refusal" };
  const further = unbound.filter((rule) => !approvals.some(({ by, self }) => by === rule.by && (rule.self || !self)));
  return { approvals, unlessBound: further.length > 0 ? further : undefined };
}

/**
 * Whether the upstream runs only the named skill. After a restart its card may be unknown, so this waits for the card
 * for up to `patience`.
 */
async function checkBinding(task: TaskContext, upstream: Upstream): Promise<boolean> {
  for (let waited = 0; ; ) {
    const found = await task.step("check the upstream's card", async (): Promise<boolean | { wait: number }> => {
      if (upstream.bindsSkill === undefined) await upstream.refresh();
      const left = (upstream.rules.patience ?? DEFAULT_PATIENCE_MS) - waited;
      if (upstream.bindsSkill !== undefined) return upstream.bindsSkill;
      if (left > 0) return { wait: Math.min(Math.max(waited / 2, MIN_WAIT_MS), MAX_WAIT_MS, left) };
      const why = `The gateway could not read the card of the agent ${quote(upstream.id)}, and has sent it nothing.`;
      throw new ErrandError("UNREACHABLE", `${why} Try again later.`);
    });
    if (typeof found === "boolean") return found;
    await task.sleep("wait for the upstream's card", Math.ceil(found.wait));
    waited += found.wait;
  }
}
