import { systemClock } from "../../src/app/wiring/clock.ts";
import { openPostgres } from "../../src/store/postgres/database.ts";
import { serverAt } from "../../src/store/postgres/errors.ts";
import { openPostgresStore } from "../../src/store/postgres/index.ts";

// Takes a lease and locks issue 1's claim in an open transaction, then freezes itself until it is thawed.
const url = process.argv[2];
const surroundings = { clock: systemClock, log: console };
const { store, close } = await openPostgresStore(url, surroundings);
const database = await openPostgres(serverAt(url), surroundings);
const claim = await store.journals.claim({ repo: "shop", number: 1 });
let frozen = false;
await store.withLease("merge", async () => {
  const updated = await database.write(async (db) => {
    const { epoch } = claim;
    const rows = await db.updateTable("claims").set({ epoch }).where("epoch", "=", epoch).returningAll().execute();
    if (!frozen) {
      frozen = true;
      await new Promise((resolve) => process.stdout.write("holding\n", resolve));
      process.kill(process.pid, "SIGSTOP");
    }
    return rows.length;
  });
  console.log(`updated ${updated}`);
});
await Promise.all([close(), database.close()]);
