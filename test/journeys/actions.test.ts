import { expect, test } from "vitest";
import { inActions } from "../support/actions-runner.ts";
import type { Call } from "../support/scripted-agent.ts";

/** An implementer whose first run is ended by the signal, half way through its work. */
function cutOffBy(send: () => void) {
  return [
    async ({ write, ended }: Call) => {
      write("half.txt", "first half\n");
      send();
      await ended;
    },
    ({ read, write }: Call) => write("half.txt", `${read("half.txt")}second half\n`),
  ];
}

test("with the state kept, jobs take an issue through a kill and an approval, and repeat no finished run", async () => {
  const script = { implement: cutOffBy(() => site.signal("SIGKILL")) };
  const site = await inActions({ script, settings: { merge: "manual" } });
  const { github, job, cache } = site;
  await github.maintainer.file({ title: "Add a file $(exit 1)", labels: ["hydraflow-find"] });
  expect(await job()).toMatchObject({
    failed: true,
    log: expect.stringMatching(/There is no hydraflow.state[\s\S]*Saved the state/),
  });

  const second = await job();
  expect(second).toMatchObject({ failed: false, log: expect.stringContaining("Restored the state") });
  expect(second.summary).toMatch(/^ {4}#1 Add a file \$\(exit 1\) · waits for merge approval$/m);
  await github.maintainer.comment(1, "/approve");
  await job();

  expect(site.roles()).toEqual(["triage", "plan", "implement", "implement", "review"]);
  expect(await github.inspect("show", "main:half.txt")).toContain("first half\nsecond half");
  expect(await github.inspect("for-each-ref", "refs/hydraflow")).toBe("");
  const stored = cache.at(-1)?.bytes as Buffer;
  expect([cache.length, stored.includes("Add a file"), stored.includes("SQLite")]).toEqual([3, false, false]);
  expect(Object.keys(site.calls[0]?.env ?? {}).filter((name) => /HYDRAFLOW|TOKEN/.test(name))).toEqual([]);
});

test("the edits of a job that is cancelled outlive the cache", async () => {
  const site = await inActions({ script: { implement: cutOffBy(() => site.signal("SIGINT")) } });
  await site.file();
  expect(await site.job()).toMatchObject({ failed: false });
  site.cache.length = 0;
  await site.job();

  expect(site.roles()).toEqual(["triage", "plan", "implement", "implement", "review"]);
  expect(await site.github.inspect("show", "main:half.txt")).toContain("first half\nsecond half");
});

test("with the state lost, a question is answered in the next job, and the day's budget holds", async () => {
  const script = {
    triage: { clarity_score: 3 },
    discover: { needs_human_choice: true, opportunities: ["Add an export.", "Send a report."] },
  };
  const { github, job, file, secrets, calls, prompt, comments } = await inActions({
    script,
    settings: { max_daily_cost_usd: 0.6 },
  });
  await file();
  await job();
  secrets.HYDRAFLOW_STATE_KEY = "another invented key";
  await github.maintainer.comment(1, "C");
  const { failed, log, summary } = await job();

  expect([failed, calls.length]).toEqual([false, 6]);
  expect(log).toContain("saved with another HYDRAFLOW_STATE_KEY");
  expect(prompt("plan")).toContain("Public REST API");
  expect(comments()[0]).toMatch(/^<!-- hydraflow:status actions -->[\s\S]*\$0\.60, in 6 agent runs/);
  expect(summary).toContain("Today's budget of $0.60 is spent");
});

test("with no key for the state, a job fails before any run, and says how to make one", async () => {
  const { job, file, calls, cache } = await inActions({ secrets: {} });
  await file();
  expect(await job()).toMatchObject({
    failed: true,
    log: expect.stringContaining("gh secret set HYDRAFLOW_STATE_KEY"),
  });
  expect([calls, cache]).toEqual([[], []]);
});
