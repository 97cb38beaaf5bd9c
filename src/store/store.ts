import type { Pause, Pauses, Store } from "../ports/store.ts";
import type { Database } from "./database.ts";
import { createJournals } from "./journals.ts";
import { createPreviewRuns } from "./preview-runs.ts";
import { createRecords } from "./records.ts";
import { decodeText } from "./tables.ts";
import { createTranscripts } from "./transcripts.ts";

export function createStore(database: Database): Store {
  return {
    journals: createJournals(database),
    previewRuns: createPreviewRuns(database),
    transcripts: createTranscripts(database),
    pauses: createPauses(database),
    records: createRecords(database),
    withLease: createLeases(),
    ...createFacts(database),
  };
}

function createPauses({ read, write }: Database): Pauses {
  const all = read.selectFrom("pauses").selectAll().orderBy("scope").compile();
  return {
    async list(): Promise<readonly Pause[]> {
      const { rows } = await read.executeQuery(all);
      return rows.map(({ scope, reason, until, strikes }) => ({
        scope,
        reason: decodeText(reason),
        strikes,
        ...(until !== null && { until }),
      }));
    },

    async set({ scope, reason, until, strikes }: Pause): Promise<void> {
      const columns = { reason: JSON.stringify(reason), until: until ?? null, strikes };
      await write((db) =>
        db
          .insertInto("pauses")
          .values({ scope, ...columns })
          .onConflict((conflict) => conflict.column("scope").doUpdateSet(columns))
          .execute(),
      );
    },

    async clear(scope: string): Promise<void> {
      await write((db) => db.deleteFrom("pauses").where("scope", "=", scope).execute());
    },
  };
}

function createFacts({ read, write }: Database): Pick<Store, "getOrSetFact" | "getFact"> {
  async function getFact(key: string): Promise<string | undefined> {
    const row = await read.selectFrom("facts").select("value").where("key", "=", key).executeTakeFirst();
    return row && decodeText(row.value);
  }

  async function storeFirst(key: string, value: string): Promise<string> {
    const row = await write((db) =>
      db
        .insertInto("facts")
        .values({ key, value: JSON.stringify(value) })
        // An update that changes nothing, so that the loser of a race gets the winner's value back.
        .onConflict((conflict) => conflict.column("key").doUpdateSet({ key }))
        .returning("value")
        .executeTakeFirstOrThrow(),
    );
    return decodeText(row.value);
  }

  return {
    getFact,
    getOrSetFact: async (key: string, value: string) => (await getFact(key)) ?? storeFirst(key, value),
  };
}

/** Leases within this process are enough, since `lockRun` lets only one process run steps on a SQLite state. */
function createLeases(): Store["withLease"] {
  const lastWaiter = new Map<string, Promise<unknown>>();
  return async <T>(name: string, action: () => Promise<T>, signal?: AbortSignal): Promise<T> => {
    const turn = lastWaiter.get(name) ?? Promise.resolve();
    const result = unlessAborted(turn, signal).then(action);
    // One that gives up must not let the next go ahead of the holder.
    const released: Promise<unknown> = Promise.allSettled([turn, result]).then(
      () => lastWaiter.get(name) === released && lastWaiter.delete(name),
    );
    lastWaiter.set(name, released);
    return result;
  };
}

function unlessAborted(wait: Promise<unknown>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const giveUp = (): void => reject(signal?.reason);
    signal?.addEventListener("abort", giveUp);
    void wait.then(() => {
      signal?.removeEventListener("abort", giveUp);
      resolve();
    });
  });
}
