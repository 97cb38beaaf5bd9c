import { expect, test } from "vitest";
import { createMeter } from "../../../src/app/operations/metrics.ts";
import { summarise } from "../../../src/domain/journal/summary.ts";
import { history } from "../../support/history.ts";
import { seed } from "../../support/seed.ts";
import { createWorld, eventually } from "../../support/world.ts";

test("the command, the API and /metrics agree on an issue that the pipeline merged", async () => {
  const world = await createWorld();
  expect(await world.text("report")).toContain("Nothing to report");
  expect(await world.cli("report", "--days", "0")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("from 1 to 365"),
  });

  const { origin, token } = await world.serve();
  const get = (path: string) => fetch(origin + path, { headers: { authorization: `Bearer ${token}` } });
  const scrape = async () => (await get("/metrics")).text();
  expect(await scrape()).toContain('hydraflow_runs_total{repo="repo"} 0');
  await world.file();
  await eventually(async () => expect(await scrape()).toContain('hydraflow_issues{stage="merged",repo="repo"} 1'));

  const report = await world.json("report", "--days", "7");
  expect(report).toMatchObject({
    days: 7,
    throughput: { merged: 1, open: 0 },
    merged_unaided: { count: 1, of: 1 },
    spending: { runs: 4 },
    lead_time_seconds: { review: { count: 1 }, people: { count: 0 } },
    gate: { routes: { direct: { issues: 1, merged: 1 } } },
  });
  expect(await (await get("/api/report?days=7")).json()).toEqual(report);
  const stdout = await world.text("report");
  expect(stdout).toMatch(/Planned directly +1 +0 of 1 \(0%\*\)/);
  expect(stdout).toContain("too few to conclude anything");

  await world.pause();
  const samples = (await scrape()).split("\n").filter((line) => line !== "" && !line.startsWith("#"));
  expect(samples.filter((line) => !/^hydraflow_\w+\{.*repo="repo"\} [\d.]+$/.test(line))).toEqual([]);
  expect(samples).toContain('hydraflow_runs_total{repo="repo"} 4');
  expect(samples).toContain('hydraflow_paused{scope="all",repo="repo"} 1');
  expect(samples).toContain('hydraflow_daily_budget_usd{repo="repo"} 200');

  expect((await get("/api/report?days=week")).status).toBe(400);
  for (const path of ["/metrics", "/api/report"]) expect((await fetch(origin + path)).status).toBe(401);
});

test("a meter that reads only what has changed keeps up with one that reads everything", async () => {
  const project = await (await createWorld()).project();
  await seed(project, { issues: 30, waiting: 4, queued: 0 });
  const { journals } = project.store;
  const claim = await journals.claim({ repo: project.name, number: 31 });
  const longAgo = history();
  longAgo.triage(9);
  longAgo.add({ type: "run_started", run: 2, key: "plan", role: "plan", agent: "command", base: "" });
  await journals.append(claim, [], summarise(longAgo.state()));

  const read = createMeter(project);
  const before = await read();
  expect(before).toMatchObject({ byStage: { hitl: 4, plan: 1 }, inFlightByRole: { plan: 1 } });
  expect((before.byCause.choice ?? 0) + (before.byCause.failure ?? 0)).toBe(4);

  longAgo.finish();
  await journals.append(claim, [], summarise(longAgo.state()));
  const after = await read();
  expect(after).toEqual(await createMeter(project)());
  expect(after).toMatchObject({ byStage: { plan: 0 }, inFlightByRole: { plan: 0 }, runs: before.runs + 3 });
  expect(after.costUsd).toBeCloseTo(before.costUsd + 0.75);
});
