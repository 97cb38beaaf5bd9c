import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { systemClock } from "../../src/app/wiring/clock.ts";
import { UserError } from "../../src/domain/errors.ts";
import type { IssueRef } from "../../src/domain/issue.ts";
import { openPostgresStore } from "../../src/store/postgres/index.ts";
import { bundle } from "../support/bundle.ts";
import { type PostgresServer, postgresMissing, query, startPostgres } from "../support/postgres.ts";
import { notice, storeContract, summaryOf } from "./contract.ts";

const issue = { repo: "shop", number: 1 };
const log = { info() {}, warn() {}, error() {} };
const patiently = { timeout: 30_000 };

async function open(url: string) {
  const opened = await openPostgresStore(url, { clock: systemClock, log });
  onTestFinished(() => opened.close());
  return { ...opened, ...opened.store };
}

/** Stands between a store and the server. Once armed, it lets one commit through and drops the answer. */
async function lossyLink(url: string) {
  const link = { url: "", armed: false };
  const address = new URL(url);
  const port = Number(address.port);
  const proxy = createServer((client) => {
    const server = connect(port, "127.0.0.1");
    let cut = false;
    client.on("error", () => {}).on("close", () => server.destroy());
    server.on("error", () => {}).on("close", () => client.destroy());
    client.on("data", (data) => {
      if (link.armed && data.includes("commit\0")) [cut, link.armed] = [true, false];
      server.write(data);
    });
    server.on("data", (data) => (cut ? client.destroy() : client.write(data)));
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => void proxy.close());
  address.port = String((proxy.address() as AddressInfo).port);
  link.url = address.href;
  return link;
}

describe.skipIf(postgresMissing)("on a real server", () => {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.stop());

  storeContract("Postgres", async () => (await open(await server.createDatabase())).store);

  it("lets several stores create the tables and number one transcript at once", async () => {
    const url = await server.createDatabase();
    const stores = await Promise.all([1, 2, 3, 4].map(() => open(url)));
    const line = { kind: "text", text: "line" } as const;
    await Promise.all(
      stores.flatMap(({ transcripts }) => [1, 2, 3].map((run) => transcripts.append(issue, run, [line, line]))),
    );
    const ids = (await stores[0].transcripts.read(issue, 0, 99)).map(({ id }) => id);
    expect(ids).toEqual(Array.from({ length: 24 }, (_, index) => index + 1));
  });

  it("refuses a database of a newer version", async () => {
    const url = await server.createDatabase();
    await open(url);
    await query(url, "update schema_versions set version = version + 1 where part = 'store'");
    await expect(open(url)).rejects.toThrow(/newer HydraFlow/);
  });

  it.each([
    ["a wrong password", (url: URL) => url.href, /Check the user and password/],
    ["another kind of URL", (url: URL) => url.href.replace("postgres:", "mysql:"), /must look like/],
    ["a password that is not encoded", (url: URL) => url.href.replace("hunter2", "hunter2/#"), /percent-encoded/],
  ])("explains %s without showing the password", async (_, spoil, advice) => {
    const url = Object.assign(new URL(await server.createDatabase()), { password: "hunter2" });
    const error = await open(spoil(url)).catch((error) => error);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toMatch(advice);
    expect(inspect(error)).not.toContain("hunter2");
  });

  it("tells of another store's appends until told to stop", async () => {
    const url = await server.createDatabase();
    const [{ journals }, { onAppend }] = [await open(url), await open(url)];
    const [all, first]: IssueRef[][] = [[], []];
    const stop = onAppend((heard) => first.push(heard));
    onAppend((heard) => all.push(heard));
    const claim = await journals.claim(issue);
    await journals.append(claim, [notice(1)], summaryOf());
    await expect.poll(() => first, patiently).toEqual([issue]);
    stop();
    await journals.append(claim, [notice(2)], summaryOf());
    await expect.poll(() => all, patiently).toEqual([issue, issue]);
    expect(first).toEqual([issue]);
  });

  it("writes once when the answer to a commit is lost", async () => {
    const link = await lossyLink(await server.createDatabase());
    const { journals, transcripts } = await open(link.url);
    const unheard = async <T>(write: () => Promise<T>) => {
      link.armed = true;
      const result = await write();
      expect(link.armed).toBe(false);
      return result;
    };
    const claim = await unheard(() => journals.claim(issue));
    await unheard(() => journals.append(claim, [notice(1)], summaryOf()));
    await unheard(() => transcripts.append(issue, 1, [{ kind: "text", text: "once" }]));
    expect(claim.epoch).toBe(1);
    expect(await journals.read(issue)).toEqual([notice(1)]);
    expect(await transcripts.read(issue, 0, 9)).toHaveLength(1);
  });

  it("rides out a restart with its append, its news, and a lease that ran out meanwhile", async () => {
    const url = await server.createDatabase();
    const [one, other] = [await open(url), await open(url)];
    const heard: IssueRef[] = [];
    other.onAppend((issue) => heard.push(issue));
    const claim = await one.journals.claim(issue);
    const order: string[] = [];
    let waiting: Promise<unknown> | undefined;
    await one.withLease("merge", async () => {
      const restarted = server.restart(3000);
      await expect.poll(() => query(url, "select 1").catch(() => "down"), patiently).toBe("down");
      await one.journals.append(claim, [notice(1)], summaryOf());
      await restarted;
      await query(url, "update leases set expires_at = now()");
      waiting = other.withLease("merge", async () => order.push("waiter"));
      await sleep(500);
      order.push("holder");
    });
    await waiting;
    expect(order).toEqual(["holder", "waiter"]);
    expect(await other.journals.read(issue)).toEqual([notice(1)]);
    await expect.poll(() => heard, patiently).toContainEqual(issue);
  });

  it("hands a lease from store to store in the order of asking, and renews it while it is held", async () => {
    const url = await server.createDatabase();
    const [holder, ...waiters] = await Promise.all([1, 2, 3, 4].map(() => open(url)));
    const order: number[] = [];
    const turns: Promise<unknown>[] = [];
    const expiry = async () => Number((await query(url, "select expires_at from leases"))[0].expires_at);
    await holder.withLease("merge", async () => {
      const first = await expiry();
      for (const [index, { withLease }] of waiters.entries()) {
        turns.push(withLease("merge", async () => order.push(index)));
        await expect.poll(() => query(url, "select 1 from lease_waiters"), patiently).toHaveLength(index + 1);
      }
      await expect.poll(expiry, patiently).toBeGreaterThan(first);
      expect(order).toEqual([]);
    });
    await Promise.all(turns);
    expect(order).toEqual([0, 1, 2]);
  });

  it("gives up waiting for a lease when told to", async () => {
    const url = await server.createDatabase();
    const [holder, waiter] = [await open(url), await open(url)];
    await holder.withLease("merge", async () => {
      const waiting = waiter.withLease("merge", async () => "taken", AbortSignal.timeout(200));
      await expect(waiting).rejects.toMatchObject({ name: "TimeoutError" });
    });
  });

  it("takes the lease and the claim from a process frozen in a transaction, which writes nothing when thawed", async () => {
    const url = await server.createDatabase();
    const script = await bundle("test/store/postgres-child.ts");
    const child = execa(process.execPath, [script, url], { reject: false });
    onTestFinished(() => void child.kill("SIGKILL"));
    await once(child.stdout, "data");
    const { journals, withLease } = await open(url);
    expect(await query(url, "select name from leases")).toEqual([{ name: "merge" }]);
    expect((await journals.claim(issue)).epoch).toBe(2);
    await withLease("merge", async () => {
      child.kill("SIGCONT");
      expect(await child).toMatchObject({ exitCode: 0, stdout: "holding\nupdated 0" });
      expect(await query(url, "select name from leases")).toEqual([{ name: "merge" }]);
    });
  });
});
