import { Hono } from "hono";
import { createMeter, type Metrics } from "../app/metrics.ts";
import type { Project } from "../app/project.ts";

const PAUSE_KINDS = ["all", "provider", "setup", "budget"];

export function metricsRoutes(project: Project): Hono {
  const read = createMeter(project);
  return new Hono().get("/", async () => exposition(await read()));
}

/** The figures come from the store, so they outlive a restart, and each scrape has a registry of its own. */
async function exposition({ repo, ...metrics }: Metrics): Promise<Response> {
  const { Counter, Gauge, Registry } = await import("prom-client");
  const registry = new Registry();
  registry.setDefaultLabels({ repo });
  const named = (name: string, help: string): { name: string; help: string; registers: [typeof registry] } => ({
    name: `hydraflow_${name}`,
    help,
    registers: [registry],
  });
  const gaugeBy = (label: string, name: string, help: string, counts: Record<string, number>): void => {
    const gauge = new Gauge({ ...named(name, help), labelNames: [label] });
    for (const [key, count] of Object.entries(counts)) gauge.labels(key).set(count);
  };
  const paused = new Set(metrics.pauses.map(({ scope }) => scope.split(":")[0]));
  const pauses = Object.fromEntries(PAUSE_KINDS.map((kind) => [kind, Number(paused.has(kind))]));

  gaugeBy("stage", "issues", "Open issues in each stage, and all that have merged.", metrics.byStage);
  gaugeBy("cause", "issues_waiting", "Issues that wait, by what for.", metrics.byCause);
  gaugeBy("role", "runs_in_flight", "Agent runs under way.", metrics.inFlightByRole);
  gaugeBy("scope", "paused", "1 while a pause of this kind holds work up.", pauses);
  new Counter(named("runs_total", "Agent runs started.")).inc(metrics.runs);
  new Counter(named("cost_usd_total", "Dollars that runs have reported.")).inc(metrics.costUsd);
  new Counter(named("unpriced_tokens_total", "Tokens of runs whose cost is unknown.")).inc(metrics.unpricedTokens);
  new Gauge(named("spent_today_usd", "Dollars reported since midnight UTC.")).set(metrics.spentTodayUsd);
  new Gauge(named("daily_budget_usd", "The setting max_daily_cost_usd.")).set(metrics.dailyBudgetUsd);

  return new Response(await registry.metrics(), { headers: { "content-type": registry.contentType } });
}
