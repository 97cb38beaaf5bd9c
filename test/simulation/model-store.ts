import { ClaimLost } from "../../src/domain/errors.ts";
import type { Entry } from "../../src/domain/journal/events.ts";
import type { Journals, Pause, Pauses, Records, Store, SummaryRow } from "../../src/ports/store.ts";

/** The journal as plain memory that outlasts a crash. */
export class ModelStore {
  readonly entries = new Map<number, Entry[]>();
  readonly summaries = new Map<number, SummaryRow>();
  readonly #epochs = new Map<number, number>();
  readonly #pauses = new Map<string, Pause>();
  spent = 0;
  onAppend: (issue: number, entry: Entry) => void = () => {};

  of = (issue: number) => this.entries.get(issue) ?? [];
  #rows = () => [...this.summaries.values()].sort((one, other) => one.number - other.number);

  readonly journals = {
    claim: async (issue) => {
      this.#epochs.set(issue.number, (this.#epochs.get(issue.number) ?? 0) + 1);
      return { ...issue, epoch: this.#epochs.get(issue.number) as number };
    },
    read: async ({ number }) => this.of(number),
    append: async ({ repo, number, epoch }, entries, summary) => {
      if (epoch !== this.#epochs.get(number)) throw new ClaimLost("Claimed by another.");
      if (entries[0].seq !== this.of(number).length + 1) throw new Error("That position is taken.");
      // Through JSON, as in the real store, which drops what is undefined.
      for (const entry of JSON.parse(JSON.stringify(entries)) as Entry[]) {
        this.onAppend(number, entry);
        this.entries.set(number, [...this.of(number), entry]);
        if (entry.event.type === "run_finished") this.spent += entry.event.usage.costUsd ?? 0;
      }
      this.summaries.set(number, { repo, number, ...summary });
    },
    summary: async ({ number }) => this.summaries.get(number),
    summaries: async (_repo, since = Infinity) =>
      this.#rows().filter(({ finishedAt }) => finishedAt === null || finishedAt >= since),
    summariesOf: async () => new Map(this.summaries),
    countPullRequests: async () => this.#rows().filter((row) => row.holdsPullRequest).length,
    waitingFor: async (_repo, cause, limit) =>
      this.#rows()
        .filter((row) => row.finishedAt === null && row.waiting?.for === cause)
        .slice(0, limit)
        .map((row) => row.number),
    heldUp: async () => {
      const rows = this.#rows().filter(({ problem }) => problem);
      return [...new Set(rows.map(({ problem }) => problem?.scope as string))].map((scope) => {
        const held = rows.filter(({ problem }) => problem?.scope === scope);
        const inNeed = held.find(({ problem }) => problem?.needsPerson);
        const { repo, number: first } = inNeed ?? held[0];
        return { repo, scope, first, count: held.length, needsPerson: inNeed !== undefined };
      });
    },
    spent: async () => this.spent,
  } satisfies Partial<Journals>;

  readonly records = {
    verdicts: records(),
    outages: records(),
    notices: records(),
    policies: records(),
    trains: records(),
  } as Store["records"];

  readonly pauses: Pauses = {
    list: async () => [...this.#pauses.values()],
    set: async (pause) => void this.#pauses.set(pause.scope, pause),
    clear: async (scope) => void this.#pauses.delete(scope),
  };
}

function records(): Records<unknown> {
  const values = new Map<string, unknown>();
  return {
    get: async (key) => values.get(key),
    all: async () => new Map(values),
    set: async (key, value) => void values.set(key, value),
    delete: async (key) => void values.delete(key),
  };
}
