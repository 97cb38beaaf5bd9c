import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { databaseAlarm } from "../../src/app/wiring/database-alarm.ts";
import { openInstallation } from "../../src/app/wiring/installation.ts";
import { startPipeline } from "../../src/app/wiring/run.ts";
import { LastingError, UserError } from "../../src/domain/errors.ts";
import { openLink } from "../support/database-link.ts";
import { startGitHub } from "../support/github/index.ts";
import { VirtualClock } from "../support/in-process/clock.ts";
import { createMachine } from "../support/machine.ts";
import { startNotifications } from "../support/notifications.ts";
import { type PostgresServer, postgresMissing, query, startPostgres } from "../support/postgres.ts";

describe.skipIf(postgresMissing)("without Postgres", () => {
  let postgres: PostgresServer;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres?.stop());

  async function open(settings: object = {}) {
    const [url, remote] = await Promise.all([postgres.createDatabase(), startGitHub()]);
    const link = await openLink(url);
    const agent = { kind: "command", command: ["true"] };
    const machine = createMachine({ remote, settings: { database_url: link.url, ...settings } }, agent);
    const [clock, warn] = [new VirtualClock(), vi.fn()];
    const log = { info() {}, warn, error() {} };
    const installation = await openInstallation({ ...machine, cwd: machine.root, log, clock });
    onTestFinished(installation.close);
    /** Open sockets keep `skipWaits` from skipping, so this adds a second for each try. */
    const hurry = (check: () => unknown) =>
      vi.waitFor(
        () => {
          clock.advance(1000);
          return check();
        },
        { timeout: 60_000, interval: 5 },
      );
    return { url, link, clock, warn, installation, hurry };
  }

  test.each(["cut", "freeze"] as const)("a worker drains and stops after a %s", async (mishap) => {
    const { link, warn, installation, hurry } = await open();
    const pipeline = await startPipeline(installation, { worker: true, onProgress() {} });
    link[mishap]();
    const stopped = vi.fn();
    void pipeline.drain().then(pipeline.stop).then(installation.close).then(stopped);
    await hurry(() => expect(stopped).toHaveBeenCalled());
    expect(warn).toHaveBeenCalledWith(expect.stringContaining("stops without it"));
  });

  test("`run` tells notify_url what to do", async () => {
    const { notify_url, texts } = await startNotifications();
    const { link, installation, hurry } = await open({ notify_url });
    const { stop } = await startPipeline(installation, { onProgress() {} });
    onTestFinished(stop);
    link.cut();
    await hurry(() => expect(texts).not.toEqual([]));
    link.mend();
    expect(texts).toEqual([expect.stringMatching(/Cannot use Postgres at 127.*Check that it is running/)]);
  });

  test("a database that can only be read counts as down", async () => {
    const { url, link, installation } = await open();
    await installation.fleet?.ping();
    await query(url, `alter database ${new URL(url).pathname.slice(1)} set default_transaction_read_only = on`);
    link.mend();
    await vi.waitFor(() => expect(installation.fleet?.ping()).rejects.toThrow(/read-only/), { timeout: 60_000 });
  });

  test("each outage is told once, if it outlasts five tries, and again if the message was refused", async () => {
    const { notify_url, texts } = await startNotifications(1);
    const { installation, clock } = await open({ notify_url });
    const ping = vi.fn<() => Promise<void>>();
    const projects = installation.projects.flatMap((project) => [project, { ...project, name: "another" }]);
    const check = databaseAlarm({ ...installation, projects }, ping);
    async function messagesAfter(tries: number, error?: Error) {
      ping.mockImplementation(() => (error ? Promise.reject(error) : Promise.resolve()));
      for (let count = 0; count < tries; count++) await check().then(() => clock.advance(10_000));
      return texts.length;
    }
    const down = new UserError("It is down.");
    expect(await messagesAfter(9, new LastingError("The login is refused."))).toBe(0);
    expect(await messagesAfter(4, down)).toBe(0);
    expect(await messagesAfter(1, down)).toBe(1);
    expect(await messagesAfter(9, down)).toBe(2);
    await messagesAfter(1);
    expect(await messagesAfter(4, down)).toBe(2);
    expect(await messagesAfter(9, down)).toBe(3);
  });
});
