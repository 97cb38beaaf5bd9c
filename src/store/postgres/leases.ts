import { randomUUID } from "node:crypto";
import { messageOf } from "../../domain/errors.ts";
import { sleep } from "../../ports/clock.ts";
import type { Store } from "../../ports/store.ts";
import type { Dependencies } from "./connections.ts";
import type { Query } from "./dialect.ts";

const HEARTBEAT_MS = 3000;
const POLL_MS = 100;
const EXPIRY = "now() + interval '15 seconds'";

// Each is one statement outside any transaction, so a frozen process holds no lock. Each is safe to run twice.
const ENQUEUE = `
  insert into lease_waiters (name, holder, expires_at) values ($1, $2, now() + interval '5 seconds')
  on conflict (holder) do update set expires_at = excluded.expires_at`;
// Nobody could renew while Postgres was down, so after a restart the holder gets time to do so.
const TAKE = `
  insert into leases (name, holder, expires_at)
  select $1, $2, ${EXPIRY}
  where $2 = (select holder from lease_waiters where name = $1 and expires_at > now() order by ticket limit 1)
     or $2 = (select holder from leases where name = $1)
  on conflict (name) do update set holder = excluded.holder, expires_at = excluded.expires_at
  where leases.holder = excluded.holder
     or (leases.expires_at < now() and pg_postmaster_start_time() < now() - interval '10 seconds')`;
const DEQUEUE = "delete from lease_waiters where name = $1 and (holder = $2 or expires_at < now())";
const RENEW = `update leases set expires_at = ${EXPIRY} where name = $1 and holder = $2`;
const RELEASE = "delete from leases where name = $1 and holder = $2";

/**
 * Leases between processes, timed by the database's clock. They cannot stop a holder that stalls past its lease: the
 * journal's claim rejects its writes instead.
 */
export function createSharedLeases(query: Query, { clock, log }: Dependencies): Store["withLease"] {
  async function acquire(name: string, holder: string, signal: AbortSignal | undefined): Promise<void> {
    for (; ; await sleep(clock, POLL_MS)) {
      signal?.throwIfAborted();
      await query(ENQUEUE, [name, holder]);
      if ((await query(TAKE, [name, holder])).rowCount === 1) break;
    }
    await query(DEQUEUE, [name, holder]);
  }

  function keepAlive(name: string, holder: string): () => void {
    let held = true;
    let cancel = clock.after(HEARTBEAT_MS, beat);
    async function beat(): Promise<void> {
      // If Postgres is unreachable, the lease may still be ours when it is back.
      const renewed = await query(RENEW, [name, holder]).catch(() => undefined);
      if (!held) return;
      if (renewed?.rowCount === 0) log.warn(`The lease "${name}" ran out, and another process has taken it.`);
      else cancel = clock.after(HEARTBEAT_MS, beat);
    }
    return () => {
      held = false;
      cancel();
    };
  }

  return async <T>(name: string, action: () => Promise<T>, signal?: AbortSignal): Promise<T> => {
    const holder = randomUUID();
    await acquire(name, holder, signal);
    const stopHeartbeat = keepAlive(name, holder);
    try {
      return await action();
    } finally {
      stopHeartbeat();
      await query(RELEASE, [name, holder]).catch((error: unknown) =>
        log.warn(`The lease "${name}" is left to run out: ${messageOf(error)}`),
      );
    }
  };
}
