/** What the services and people outside have seen, and what of that is wrong. It knows nothing of Errand's journal. */
import { CORRECTIONS, Mail } from "./mail.ts";

export class Oracle {
  violations = [];
  /** What happened, in order, for whoever reads a failure. */
  story = [];
  /** By the path of an agent's program: the ids of the tasks that ran it. */
  tasks = new Map();
  awaitedOutside = false;
  /** Children that an operator resumed alone, whatever their parent has done in their place. */
  resumedAlone = new Set();
  /** By a program and an event's name, which have a space between them: the URL that its code has given out. */
  urls = new Map();

  #count;
  #onAttempt;
  #healthy = false;
  #witnesses = [];
  /** By idempotency key, its first use. By logical effect, its key. */
  #uses = new Map();
  #keys = new Map();
  /** By path. */
  #attempts = new Map();
  #firstCalls = new Map();
  #values = new Map();
  #done = new Set();
  #seen = new Set();
  #replaced = new Set();
  #accepted = [];
  #mail = new Map();

  constructor(count, onAttempt) {
    this.#count = count;
    this.#onAttempt = onAttempt;
  }

  wrong(kind, details) {
    this.violations.push(`${kind}: ${details}`);
    this.story.push(`WRONG ${kind}: ${details}`);
  }

  /** The first attempts of the effects whose results the code has not seen. */
  get unfinished() {
    return [...this.#uses.values()].filter(({ path }) => !this.#seen.has(path));
  }

  mail(program, name) {
    const key = `${program} ${name}`;
    if (!this.#mail.has(key)) this.#mail.set(key, new Mail((...found) => this.wrong(...found)));
    return this.#mail.get(key);
  }

  stopFailures() {
    this.#healthy = true;
  }

  /** An operator has said that the new words mean the same. */
  accept({ was, now }) {
    this.#accepted.push({ was, now });
  }

  /**
   * Hears from one run of a task's code. What a replay is given counts once the run acts, by an effect or by completing
   * its task: until then Errand may still find the mistake and hold the task.
   */
  witness(taskId, program, process) {
    const ids = this.tasks.get(program) ?? new Set();
    this.tasks.set(program, ids.add(taskId));
    const run = { program, process, checks: [] };
    const runOfTask = this.#witnesses.filter((other) => other.program === program).length;
    const number = this.#witnesses.push(run) - 1;
    const tell = (what) => process.alive && this.story.push(`  run ${number}: ${what}`);
    const later = (check) => void run.checks.push(check);
    const given = (path, what, actual, expected) => {
      if (what !== "decision") tell(`${path} is given the ${what} ${actual}`);
      later(() => actual === expected || this.wrong(`another's ${what}`, `${path} acted on ${actual}`));
    };
    const said = (path, shown, words) =>
      later(() => this.#means(shown, words) || this.wrong("other words", `${path} took "${shown}" for "${words}"`));
    tell(`starts ${program} in task ${taskId.slice(-4)}`);
    return {
      runOfTask,
      given,
      said,
      result: (path, maker) => {
        if (process.alive) this.#seen.add(maker);
        given(path, "result", maker, path);
      },
      streamed: (key) => process.alive && this.#seen.add(this.#uses.get(key)?.path),
      same: (path, value) => later(() => this.#stays(`the result of ${path}`, value)),
      answered: (path, words, answer) => {
        tell(`${path} is given the answer ${answer.id}`);
        said(path, answer.words, words);
        later(() => this.#stays(`the answer to ${path}`, answer.id));
        later(() => this.#stays(`who got the answer ${answer.id}`, path));
      },
      runsOn: (version) => {
        if (version < process.version) this.#count("runs on an older version");
        later(() => this.#stays(`the version of ${program}`, version));
      },
      hasUrl: (name, url) => {
        if (!process.alive) return;
        this.urls.set(`${program} ${name}`, url);
        this.#stays(`the URL of ${name} in ${program}`, url);
      },
      /** Returns the function that takes the ids of the events or corrections which the call is given. */
      reads: (path, name) => {
        const mail = this.mail(program, name);
        const kind = name === CORRECTIONS ? name : "events";
        mail.call(path);
        return (read) => {
          if (!process.alive) return;
          tell(`${path} is given the ${kind} [${read}]`);
          if (new Set(read).size < read.length) this.wrong("read twice", `${path} was given [${read}]`);
          later(() => this.#stays(`what ${path} read`, read.join()));
          for (const id of read) {
            if (mail.read(path, id)) this.#count(`early ${kind}`);
            if (taskId !== [...ids][0]) this.#count(`${kind} in a successor`);
            later(() => this.#stays(`who read ${id}`, path));
          }
        };
      },
      firstCalled: (path, now) => this.#firstCalls.get(path) ?? this.#firstCalls.set(path, now).get(path),
      awaitsOutside: () => {
        this.awaitedOutside = true;
      },
      attempt: (path, key, purpose) => {
        if (!process.alive) return () => ({ path });
        tell(`${path} is attempted under the key ${key.slice(0, 4)}`);
        return this.#attempt(run, path, key, purpose);
      },
      returned: () => {
        tell("returns");
        run.checksAtReturn = [...run.checks];
        return number;
      },
    };
  }

  /** A task has completed with what this run returned. */
  completed(number) {
    const { program, checksAtReturn } = this.#witnesses[number];
    for (const check of checksAtReturn) check();
    this.#done.add(program);
    this.#checkReplaced(program);
  }

  #checkReplaced(path) {
    if (this.#replaced.has(path) && this.#done.has(path) && !this.resumedAlone.has(path))
      this.wrong("fallback and original", path);
  }

  /** The effect happens at once. Returns the function that gives the service's response, or throws it. */
  #attempt(run, path, key, { fails, isOther, hasOwnInput, outcome, payment, replaces }) {
    this.#onAttempt();
    for (const check of run.checks.splice(0)) check();
    const effect = [path, isOther && "as changed", outcome].filter(Boolean).join(" ");
    this.#checkKey(key, { path, effect, hasOwnInput, process: run.process });
    if (this.#seen.has(path)) this.wrong("done again", `${path} ran after its result had been seen`);
    if (outcome) this.#stays(`the outcome for ${path}`, outcome);
    for (const { index, 1: side } of path.matchAll(/\.(old|fresh)/g))
      this.#stays(`the side of the patch ${path.slice(0, index)}`, side);
    if (payment) this.#checkPayment(path, payment);

    const attempts = (this.#attempts.get(path) ?? 0) + 1;
    this.#attempts.set(path, attempts);
    if (attempts <= fails && !this.#healthy) {
      return () => {
        throw new Error(`${path} is down`);
      };
    }
    this.#count("effects");
    this.#done.add(path);
    if (replaces) {
      this.#count("fallbacks");
      this.#replaced.add(replaces);
    }
    for (const one of [path, replaces]) this.#checkReplaced(one);
    return () => ({ path, receipt: attempts });
  }

  #checkKey(key, attempt) {
    const { effect } = attempt;
    const use = this.#uses.get(key) ?? attempt;
    const earlierKey = this.#keys.get(effect) ?? key;
    if (this.#uses.has(key)) this.#count("keys used again");
    this.#uses.set(key, use);
    this.#keys.set(effect, earlierKey);
    if (use.effect !== effect) this.wrong("one key for two effects", `${use.effect} and ${effect}`);
    if (earlierKey !== key) this.wrong("two keys for one effect", effect);
  }

  #checkPayment(path, { words, answer }) {
    this.#count("payments");
    if (answer.approved && this.#means(answer.words, words)) return;
    this.wrong("unapproved payment", `${path} paid on "${words}", and the person saw "${answer.words}"`);
  }

  #means(shown, words) {
    return shown === words || this.#accepted.some(({ was, now }) => was.includes(shown) && now.includes(words));
  }

  #stays(what, value) {
    if (!this.#values.has(what)) this.#values.set(what, value);
    const first = this.#values.get(what);
    if (first !== value) this.wrong("changed on replay", `${what} was ${first}, and then ${value}`);
  }
}
