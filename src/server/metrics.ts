import { Hono } from "hono";
import { createMeter, type Metrics } from "../app/operations/metrics.ts";
import type { Installation } from "../app/wiring/installation.ts";

const PAUSE_KINDS = ["all", "provider", "mcp", "setup", "budget"];

export function metricsRoutes({ projects }: Installation): Hono {
  const meters = projects.map(createMeter);
  return new Hono().get("/", async () => exposition(await Promise.all(meters.map((read) => read()))));
}

/** The figures come from the store, so they outlive a restart, and each scrape has a registry of its own. */
async function exposition(all: readonly Metrics[]): Promise<Response> {
  const { Counter, Gauge, Registry } = await import("prom-client");
  const registry = new Registry();
  const total = (
    Kind: typeof Counter | typeof Gauge,
    name: string,
    help: string,
    of: (one: Metrics) => number,
  ): void => {
    const metric = new Kind({ name: `hydraflow_${name}`, help, labelNames: ["repo"], registers: [registry] });
    for (const one of all) metric.labels(one.repo).inc(of(one));
  };
  const gaugeBy = (label: string, name: string, help: string, of: (one: Metrics) => Record<string, number>): void => {
    const gauge = new Gauge({ name: `hydraflow_${name}`, help, labelNames: [label, "repo"], registers: [registry] });
    for (const one of all) for (const [key, count] of Object.entries(of(one))) gauge.labels(key, one.repo).set(count);
  };

  gaugeBy("stage", "issues", "Open issues in each stage, and all that have merged.", (one) => one.byStage);
  gaugeBy("cause", "issues_waiting", "Issues that wait, by what for.", (one) => one.byCause);
  gaugeBy("role", "runs_in_flight", "Agent runs under way.", (one) => one.inFlightByRole);
  gaugeBy("scope", "paused", "1 while a pause of this kind holds work up.", pausesOf);
  total(Counter, "runs_total", "Agent runs started.", (one) => one.runs);
  total(Counter, "cost_usd_total", "Dollars that runs have reported.", (one) => one.costUsd);
  total(Counter, "unpriced_tokens_total", "Tokens of runs whose cost is unknown.", (one) => one.unpricedTokens);
  total(
    Gauge,
    "spent_today_usd",
    "Dollars reported since midnight UTC, over all repositories.",
    (one) => one.spentTodayUsd,
  );
  total(Gauge, "daily_budget_usd", "The setting max_daily_cost_usd.", (one) => one.dailyBudgetUsd);

  return new Response(await registry.metrics(), { headers: { "content-type": registry.contentType } });
}

function pausesOf({ repo, pauses }: Metrics): Record<string, number> {
  const own = pauses.filter(({ scope }) => !/^(setup|mcp):/.test(scope) || scope.split(":")[1] === repo);
  return Object.fromEntries(PAUSE_KINDS.map((kind) => [kind, Number(own.some(({ scope }) => scope.startsWith(kind)))]));
}
