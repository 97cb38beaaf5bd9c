import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { startGitHub } from "../support/github/index.ts";
import { startNotifications } from "../support/notifications.ts";
import { postgresMissing, startPostgres } from "../support/postgres.ts";
import { createWorld, eventually } from "../support/world.ts";

/** A `run` and a worker, each with its own settings file and agent. */
async function startFleet(settings: object) {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const remote = await startGitHub();
  const shared = {
    remote,
    settings: { database_url: await postgres.createDatabase(), check_command: "true", ...settings },
  };
  const [main, other] = [await createWorld(shared), await createWorld(shared)];
  const worker = other.cli("worker");
  onTestFinished(async () => {
    worker.kill("SIGINT");
    await worker;
  });
  let log = "";
  worker.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const workerSays = (text: string) => eventually(() => expect(log).toContain(text));
  await workerSays("Working for the fleet");
  const file = () => remote.maintainer.file({ title: "Add a file", labels: ["hydraflow-find"] });
  return { main, other, shared, workerSays, file };
}

test.skipIf(postgresMissing)(
  "a worker that differs from `run` in what may merge takes no step and names the key, until it agrees",
  async () => {
    const { main, other, shared, workerSays, file } = await startFleet({ max_concurrent_runs: 1 });
    main.configure({ merge: "manual", max_workers: 7 });
    main.start();
    await workerSays("takes no step in acme/shop: merge is auto here, and manual in the fleet. ");
    // The first issue holds the one slot of `run`, so the second waits for the worker.
    for (const world of [main, other]) world.script.triage = ({ ended }) => ended;
    for (let count = 0; count < 2; count++) await file();
    const { store, name } = await main.project();
    await eventually(async () =>
      expect([main.calls.length, (await store.journals.summaries(name)).length]).toEqual([1, 2]),
    );
    // Longer than a worker takes to pick up a job.
    await sleep(3000);
    expect(other.calls).toEqual([]);

    other.configure({ merge: "manual" });
    await workerSays("agree with the fleet's again");
    await eventually(() => expect(other.calls).toHaveLength(1));

    // Another `run` takes the policy from the first.
    const third = await createWorld({
      ...shared,
      settings: { ...shared.settings, merge: "manual", max_issue_attempts: 5 },
    });
    third.start();
    const detail = expect.stringContaining("max_issue_attempts is 3 here, and 5 in the fleet");
    await eventually(async () => expect((await main.inbox())[0]).toMatchObject({ for: "error", number: 0, detail }));
  },
);

test.skipIf(postgresMissing)("a fleet shares its verdict on a red base, and announces it once", async () => {
  const { notify_url, texts } = await startNotifications();
  const check_command = "test -e mended";
  const { main, other, file } = await startFleet({ notify_url, check_command, max_concurrent_runs: 1 });
  // Neither implementer ends before the other has begun, so each machine has a failure to explain.
  for (const world of [main, other]) {
    world.script.implement = async ({ write }) => {
      write("new.txt", "new\n");
      await eventually(() =>
        expect([main, other].every(({ calls }) => calls.some(({ role }) => role === "implement"))).toBe(true),
      );
    };
  }
  main.start();
  for (let count = 0; count < 2; count++) await file();
  await eventually(() => expect(texts).toHaveLength(1));
  await eventually(async () => expect(await main.inbox()).toMatchObject([{ for: "base", holds_up: 2 }]));

  const stories = await Promise.all([1, 2].map(async (number) => JSON.stringify((await main.explain(number)).story)));
  expect(stories.filter((story) => story.includes("failed on the base"))).toHaveLength(1);
});
