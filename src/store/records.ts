import type { z } from "zod";
import { RECORD_SCHEMAS } from "../domain/records.ts";
import type { Records, Store } from "../ports/store.ts";
import type { Database } from "./database.ts";
import { decode } from "./tables.ts";

export function createRecords(database: Database): Store["records"] {
  return {
    verdicts: recordsOf(database, "verdicts", RECORD_SCHEMAS.verdicts),
    outages: recordsOf(database, "outages", RECORD_SCHEMAS.outages),
    notices: recordsOf(database, "notices", RECORD_SCHEMAS.notices),
    policies: recordsOf(database, "policies", RECORD_SCHEMAS.policies),
    trains: recordsOf(database, "trains", RECORD_SCHEMAS.trains),
  };
}

function recordsOf<Value>({ read, write }: Database, kind: string, schema: z.ZodType<Value>): Records<Value> {
  const rows = read.selectFrom("records").select(["key", "value"]).where("kind", "=", kind);
  return {
    async get(key: string): Promise<Value | undefined> {
      const row = await rows.where("key", "=", key).executeTakeFirst();
      return row && decode(schema, row.value);
    },

    async all(): Promise<ReadonlyMap<string, Value>> {
      return new Map((await rows.orderBy("key").execute()).map(({ key, value }) => [key, decode(schema, value)]));
    },

    async set(key: string, given: Value): Promise<void> {
      const value = JSON.stringify(given);
      await write((db) =>
        db
          .insertInto("records")
          .values({ kind, key, value })
          .onConflict((conflict) => conflict.columns(["kind", "key"]).doUpdateSet({ value }))
          .execute(),
      );
    },

    async delete(key: string): Promise<void> {
      await write((db) =>
        db
          .deleteFrom("records")
          .where((eb) => eb.and({ kind, key }))
          .execute(),
      );
    },
  };
}
