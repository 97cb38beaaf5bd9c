import { createHash } from "node:crypto";
import type { Policy } from "../../domain/records.ts";
import { scopes } from "../../domain/rules/problems.ts";
import { endOutage, noteOutage } from "../../pipeline/problems/outages.ts";
import { installationOf } from "./home.ts";
import type { Installation } from "./installation.ts";
import type { Project } from "./project.ts";

/** These suit each machine. Every other key bears on what may merge or be spent, so a new one does too. */
const OWN_TO_A_MACHINE: ReadonlySet<string> = new Set([
  ...["forge", "database_url", "agent", "roles", "mcp_servers", "workspace", "git", "sandbox", "teardown_command"],
  ...["notify_url", "poll_interval", "keep_days", "agent_timeout", "agent_idle_timeout", "check_timeout"],
  ...["max_triagers", "max_planners", "max_workers", "max_reviewers", "max_concurrent_runs", "max_concurrent_checks"],
]);

/** A fleet has one policy: that of its `run`. A process that differs from it takes no job of that repository. */
export class FleetPolicy {
  readonly #installation: Installation;
  readonly #onChange: () => void;
  /** By repository, what this process differs in. */
  readonly #differences = new Map<string, string>();

  /** `onChange` is called when this process begins or ceases to differ. */
  constructor(installation: Installation, onChange: () => void) {
    this.#installation = installation;
    this.#onChange = onChange;
  }

  differsIn(repo: string): boolean {
    return this.#differences.has(repo);
  }

  async publish(): Promise<void> {
    const { store, projects } = this.#installation;
    for (const project of projects) await store.records.policies.set(project.name, this.#policyOf(project));
  }

  /** A `run` differs once another has started with other settings. That may stop the whole fleet, so it is a problem. */
  async reportDifferences(): Promise<void> {
    const { store, clock, projects, home } = this.#installation;
    const outages = await store.records.outages.all();
    for (const { name: repo } of projects) {
      const [key, differences] = [`policy:${repo}:${installationOf(home)}`, this.#differences.get(repo)];
      if (differences === undefined) {
        if (outages.has(key)) await endOutage({ store }, key);
        continue;
      }
      const detail = `Another \`run\` has set the fleet's policy, so this one takes no step: ${differences}. Restart the \`run\` whose settings are right.`;
      const outage = {
        for: "error",
        scope: scopes.repository(repo),
        detail,
        lasting: true,
        nextTry: clock.now(),
      } as const;
      await noteOutage({ repo, store, clock }, key, outage);
    }
  }

  async isFollowed(project: Project): Promise<boolean> {
    return this.#compare(project, await this.#installation.store.records.policies.get(project.name));
  }

  async compareAll(): Promise<void> {
    const policies = await this.#installation.store.records.policies.all();
    for (const project of this.#installation.projects) this.#compare(project, policies.get(project.name));
  }

  #compare(project: Project, fleet: Policy | undefined): boolean {
    const { name, log } = project;
    const own = this.#policyOf(project);
    const differences = [...new Set([...Object.keys(own), ...Object.keys(fleet ?? {})])]
      .filter((key) => fleet && own[key] !== fleet[key])
      .map((key) => `${key} is ${own[key] ?? "unset"} here, and ${fleet?.[key] ?? "unset"} in the fleet`)
      .join("; ");
    if (differences === (this.#differences.get(name) ?? "")) return differences === "";

    if (differences === "") {
      this.#differences.delete(name);
      log.info(`The settings for ${name} agree with the fleet's again.`);
    } else {
      this.#differences.set(name, differences);
      log.error(`This process takes no step in ${name}: ${differences}. Give it the settings of the fleet's \`run\`.`);
    }
    this.#onChange();
    return differences === "";
  }

  #policyOf({ settings }: Project): Policy {
    const overall = this.#installation.settings.max_daily_cost_usd;
    const labels = Object.entries(settings.by_label).map(([label, { agent, roles, ...own }]) => [label, own]);
    const shared = Object.entries({ ...settings, by_label: Object.fromEntries(labels) }).filter(
      ([key, value]) => value !== undefined && !OWN_TO_A_MACHINE.has(key),
    );
    return {
      ...Object.fromEntries(shared.map(([key, value]) => [key, textOf(key, value)])),
      ...(overall !== settings.max_daily_cost_usd && { "the top-level max_daily_cost_usd": String(overall) }),
    };
  }
}

/** A command may hold a secret, and instructions are long, so of those only a hash is stored and shown. */
function textOf(key: string, value: unknown): string {
  // Only among `test_paths` does the order matter, for those with a `!`.
  const text = Array.isArray(value)
    ? `[${(key === "test_paths" ? value : value.toSorted()).join(", ")}]`
    : typeof value === "object"
      ? JSON.stringify(value)
      : String(value);
  const hash = createHash("sha256").update(text).digest("hex").slice(0, 8);
  if (key === "instructions") return `a text with hash ${hash}`;
  return key.endsWith("_command") ? `a command with hash ${hash}` : text;
}
