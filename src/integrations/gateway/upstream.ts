import { ConnectionError } from "../../client/errors.ts";
import { equalJson } from "../../client/following/reconcile.ts";
import type { ConnectOptions } from "../../client/options.ts";
import { isTransient } from "../../client/retry.ts";
import { connect } from "../../index.ts";
import { after, within } from "../../net/timeout.ts";
import type { AgentCard } from "../../protocol/card-types.ts";
import { bindsSkill } from "../../protocol/delegation.ts";
import { quote } from "../../protocol/json.ts";
import { Refused } from "../../protocol/refused.ts";
import { describeError, type Logger } from "../../telemetry/log.ts";
import { outsideTasks } from "../outside-tasks.ts";
import { unknownSkills } from "./approvals.ts";
import type { AgentRules } from "./schema.ts";

/** How long startup or a message waits for a card. The fetch continues after that. */
const CARD_WAIT_MS = 3000;
/** The minimum time between card fetches that messages trigger. */
const MIN_REFRESH_INTERVAL_MS = 500;

/** An agent behind the gateway, and what is known of its card. */
export class Upstream {
  readonly id: string;
  readonly url: string;
  readonly rules: AgentRules;
  readonly options: ConnectOptions;
  /** The last usable card. */
  card: AgentCard | undefined;
  /** Called with each new card before it is used. Throws to refuse the card. */
  onCard: (card: AgentCard) => void = () => {};

  readonly #log: Logger;
  readonly #closed = new AbortController();
  #usable = false;
  #lastError: string | undefined;
  #reading: Promise<void> | undefined;
  #readAt = -Infinity;
  #timer: NodeJS.Timeout | undefined;

  constructor(id: string, url: string, rules: AgentRules, options: ConnectOptions, log: Logger) {
    this.id = id;
    this.url = url;
    this.rules = rules;
    this.options = options;
    this.#log = log;
  }

  /** The upstream's name in the server's registry. Its plain id would resolve to the gateway's own agent. */
  get target(): string {
    return `upstream:${this.id}`;
  }

  /**
   * Whether the upstream runs only the skill that a message names. `undefined` if the file does not say and there is no
   * card yet.
   */
  get bindsSkill(): boolean | undefined {
    return this.rules.bindsSkill ?? (this.card && bindsSkill(this.card));
  }

  /** A card that is fetched with credentials is treated as private. A URL's query may hold a key. */
  get hasPrivateCard(): boolean {
    const { privateCard, authenticateCard, tls } = this.rules;
    return privateCard ?? (authenticateCard === true || tls?.cert !== undefined || new URL(this.url).search !== "");
  }

  /** Fetches the card now, and then at the refresh interval. */
  async refresh(): Promise<void> {
    // Run outside any task, because the timer outlives the message that triggered the refresh.
    this.#reading ??= outsideTasks(() => this.#read());
    await within(CARD_WAIT_MS, this.#reading);
  }

  /**
   * Refuses a new message unless there is a usable card. An unknown skill triggers a refresh, as the card may have
   * changed.
   */
  async ready(skill?: unknown): Promise<undefined> {
    const mayBeStale = !this.#usable || (skill != null && !this.card?.skills.some(({ id }) => id === skill));
    if (mayBeStale && performance.now() - this.#readAt >= MIN_REFRESH_INTERVAL_MS) await this.refresh();
    if (this.#usable) return;
    const why = `The gateway has no usable card for the agent ${quote(this.id)} at the moment; its log has the cause.`;
    throw new Refused("UNAVAILABLE", `${why} Try again later.`);
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#closed.abort();
  }

  async #read(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#fetch()
      .then((card) => this.#accept(card))
      .catch((error: unknown) => this.#failed(error));
    this.#readAt = performance.now();
    this.#reading = undefined;
    if (!this.#closed.signal.aborted) this.#timer = after(this.rules.refresh ?? 60_000, () => this.refresh()).unref();
  }

  /** Fetches the card by connecting, which also proves that it has an interface that these options can use. */
  async #fetch(): Promise<AgentCard> {
    const once = { freshCard: true, retry: { retries: 0 }, callTimeout: 10_000, signal: this.#closed.signal };
    const client = await connect(this.url, { ...this.options, ...once });
    await client.close();
    return client.card;
  }

  #accept(card: AgentCard): void {
    if (!equalJson(card, this.card)) {
      this.onCard(card);
      const skills = unknownSkills(this.rules, card);
      const warning =
        "The file has rules for skills that the upstream's card lacks, so its other skills get those rules too";
      if (skills.length > 0 && !(this.card && equalJson(skills, unknownSkills(this.rules, this.card))))
        this.#log.warn({ agent: this.id, skills }, warning);
      this.card = card;
    }
    if (this.#lastError !== undefined) this.#log.info({ agent: this.id }, "An upstream's card can be used now");
    this.#lastError = undefined;
    this.#usable = true;
  }

  /** An upstream that is only unreachable keeps its last card, and its messages wait for it. */
  #failed(error: unknown): void {
    if (this.#closed.signal.aborted) return;
    const down = isTransient(error) || error instanceof ConnectionError;
    this.#usable &&= down;
    const { message: reason } = describeError(error);
    const summary = down
      ? "An upstream cannot be reached"
      : "An upstream's card cannot be used, so it gets no new messages";
    if (reason !== this.#lastError) this.#log.warn({ agent: this.id, reason }, summary);
    this.#lastError = reason;
  }
}
