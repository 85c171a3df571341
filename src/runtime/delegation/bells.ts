import type { Hop } from "../../store/hop-records.ts";
import type { Ledger } from "../ledger.ts";
import { ring } from "../state/hops.ts";

/** Word from children that they have news. What gathers for one parent shares a transaction. */
export class Bells {
  readonly #ledger: Ledger;
  /** By the parent's id. Each bell is a hop's id, or the digest of its doorbell. */
  readonly #gathering = new Map<string, { bells: Set<string>; hops: Promise<Hop[]> }>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** Says whether the bell is one of this task's. */
  async ring(taskId: string, bell: string): Promise<boolean> {
    const { bells, hops } = this.#gathering.get(taskId) ?? this.#gather(taskId);
    bells.add(bell);
    return (await hops).some(({ id, doorbell }) => id === bell || doorbell === bell);
  }

  #gather(taskId: string): { bells: Set<string>; hops: Promise<Hop[]> } {
    const bells = new Set<string>();
    const close = (): void => void (this.#gathering.get(taskId)?.bells === bells && this.#gathering.delete(taskId));
    let rung: Hop[] = [];
    const apply = async (): Promise<Hop[]> => {
      await this.#ledger.apply(taskId, (draft) => {
        close();
        rung = Object.values(draft.task.hops ?? {}).filter(
          ({ id, doorbell }) => bells.has(id) || (doorbell && bells.has(doorbell)),
        );
        return rung.filter((hop) => ring(draft, hop) !== false).length > 0 ? undefined : false;
      });
      return rung;
    };
    const batch = { bells, hops: Promise.resolve().then(apply).finally(close) };
    this.#gathering.set(taskId, batch);
    return batch;
  }
}
