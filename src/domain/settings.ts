import { z } from "zod";
import { type Role, roleSchema } from "./answers.ts";
import { REMOTE_KINDS } from "./forges.ts";
import { hasLabel } from "./labels.ts";
import { mcpServersSchema } from "./mcp-settings.ts";
import { networkSchema } from "./network-settings.ts";

const name = z.string().trim().min(1);
const names = z.array(name);

function count(min: number, max: number, fallback: number): z.ZodDefault<z.ZodNumber> {
  return z.number().int().min(min).max(max).default(fallback);
}

function seconds(fallback: number): z.ZodDefault<z.ZodNumber> {
  return z.number().positive().max(604_800).default(fallback);
}

const agentFields = {
  kind: z.enum(["claude", "codex", "acp", "command"]).default("claude").describe("Which agent runs."),
  model: name.optional().describe("The model, by the agent's own name for it."),
  command: z.array(z.string()).min(1).optional().describe("The program to start, and its arguments."),
  env: names.default([]).describe("Names of further environment variables that the agent gets."),
  prices: z
    .strictObject({
      input: z.number().min(0).describe("Dollars for a million input tokens."),
      cached_input: z.number().min(0).optional().describe("The same for cached ones. Unset, the input price."),
      output: z.number().min(0).describe("Dollars for a million output tokens."),
    })
    .optional()
    .describe("Prices the runs of an agent that reports only tokens."),
};

const NEEDS_COMMAND = {
  path: ["command"],
  error: "this kind of agent needs a command, such as [node, agent.js] or [gemini, --acp]",
};

function canStart({ kind, command }: { kind: string; command?: string[] }): boolean {
  return (kind !== "command" && kind !== "acp") || command !== undefined;
}

const agentSchema = z
  .strictObject({
    ...agentFields,
    fallback: z
      .strictObject(agentFields)
      .refine(canStart, NEEDS_COMMAND)
      .optional()
      .describe("Another agent, used while this one's provider is paused."),
  })
  .refine(canStart, NEEDS_COMMAND);
export type AgentSettings = z.infer<typeof agentSchema>;

const forgeSchema = z
  .strictObject({
    kind: z
      .enum(["local", ...REMOTE_KINDS])
      .default("local")
      .describe("Where issues and pull requests live."),
    repo: z
      .string()
      .regex(/^[\w.-]+\/[\w.-]+$/, "write it as owner/name")
      .optional()
      .describe("The repository on a remote forge, as `owner/name`."),
    token_env: name.optional().describe("The variable that holds this forge's token, in place of HYDRAFLOW_TOKEN."),
    path: name.optional().describe("The checkout of a local forge, where it is not the one around the settings."),
    api_url: z
      .url({ protocol: /^https?$/ })
      .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), "put credentials in HYDRAFLOW_TOKEN, not in the address")
      .optional()
      .describe("The API's root, for Gitea or GitHub Enterprise Server."),
  })
  .refine((forge) => forge.kind === "local" || forge.repo !== undefined, {
    path: ["repo"],
    error: "a remote forge needs a repo, as owner/name",
  })
  .refine((forge) => forge.kind !== "gitea" || forge.api_url !== undefined, {
    path: ["api_url"],
    error: "Gitea needs an api_url, such as https://git.example.com/api/v1",
  });
export type ForgeSettings = z.infer<typeof forgeSchema>;

const workspaceSchema = z.strictObject({
  env: names.default([]).describe("Names of environment variables passed to agents and commands."),
  copy_files: names.default([]).describe("Ignored files copied in from the checkout. They are never committed."),
  allow_paths: names.default([]).describe("Further paths that the sandbox lets agents and commands read."),
});

const identityPart = name.regex(/^[^<>\r\n]+$/, "leave out angle brackets and line breaks");

const gitSchema = z.strictObject({
  name: identityPart.optional().describe("Who commits. Unset, git's `user.name` in the checkout."),
  email: identityPart.optional().describe("Their address. Unset, git's `user.email` in the checkout."),
  sign_off: z.boolean().default(false).describe("Add `Signed-off-by` to every commit."),
  signing_key: name.optional().describe("Path of an SSH key that signs every commit. The sandbox hides it."),
});

/** The conventions of JavaScript, Python, Go, Rust, Java and Ruby. */
const TEST_PATHS = `test tests spec e2e testdata fixtures __tests__ __fixtures__ __snapshots__ __mocks__
  *.test.* *.spec.* *.test-d.* *.cy.* *_test.* {test,test-*,*-test}.{js,cjs,mjs,ts} test_*.{py,rb} tests.{py,rs}
  conftest.py *_spec.rb *.snap *.golden *.feature *Test.java **/src/*Test **/src/testFixtures **/src/it
  !**/src/main/**/*.java !README.md`.split(/\s+/);

const rolesSchema = z.partialRecord(roleSchema, agentSchema);
const mergeSchema = z.enum(["auto", "manual", "proven"]);
const planApprovalSchema = z.enum(["auto", "manual"]);

const labelSettingsSchema = z.strictObject({
  agent: agentSchema.optional(),
  roles: rolesSchema.optional(),
  base_branch: name.optional(),
  merge: mergeSchema.optional(),
  plan_approval: planApprovalSchema.optional(),
  max_issue_cost_usd: z.number().positive().optional(),
});

const perRepository = z.strictObject({
  forge: forgeSchema.prefault({}),
  agent: agentSchema.prefault({}),
  roles: rolesSchema
    .default({})
    .describe("An agent for one role, replacing `agent` whole. The planner's helpers follow `plan`."),
  instructions: z
    .partialRecord(z.enum(["all", ...roleSchema.options]), name.max(20_000))
    .default({})
    .describe("Text added to the prompt of one role, or of `all`."),
  mcp_servers: mcpServersSchema.default({}).describe("MCP servers for agents, by name."),
  by_label: z
    .record(name, labelSettingsSchema)
    .default({})
    .describe("Other settings for an issue that a trusted person has given a label. Later entries win."),
  workspace: workspaceSchema.prefault({}),
  network: networkSchema.prefault({}),
  git: gitSchema.prefault({}),

  base_branch: name.optional().describe("The branch to merge into."),
  setup_command: name.optional().describe("Shell command that makes a workspace ready to build."),
  check_command: name.optional().describe("Shell command that a change must pass."),
  teardown_command: name.optional().describe("Shell command run before a workspace or a fresh clone is removed."),
  test_command: name
    .optional()
    .describe("Shell command that runs the test files given as `{files}`. Unset, proof runs `check_command`."),
  test_paths: z
    .array(name.max(500).regex(/[^!/]/, "write a path or a glob"))
    .default(TEST_PATHS)
    .describe("Globs for tests, their fixtures and snapshots. `!` takes paths out again."),
  proof: z
    .enum(["enforce", "report", "off"])
    .default("enforce")
    .describe("Try new tests without the change, and old tests with it. `report` never asks for approval."),
  max_new_files: count(0, 1_000_000, 1000).describe("More new files than this fail the implementer's attempt."),
  max_file_mb: z.number().positive().default(20).describe("So does a file of more megabytes, unless it is in LFS."),

  clarity_threshold: count(1, 10, 7).describe("An issue that triage scores below this is vague."),
  research_enabled: z.boolean().default(true).describe("Research the code of routed-back and escalated issues."),
  research_escalation_labels: names.default(["hitl-escalation"]).describe("Labels that mark an issue as escalated."),
  max_discover_attempts: count(0, 5, 3).describe("Discovery runs per planning pass; 0 means one, unchecked."),
  max_discover_expansions: count(0, 3, 1).describe("Discovery retries that first get new research questions."),
  max_shape_attempts: count(0, 5, 3).describe("Tries at wording one question; 0 means one, unchecked."),
  max_shape_turns: count(1, 20, 10).describe("Shaping questions asked on one issue."),
  shape_timeout_minutes: z.number().positive().optional().describe("Take the recommended option after this long."),
  plan_review_min_complexity: count(0, 10, 5).describe("A plan that scores above this is reviewed."),
  plan_approval: planApprovalSchema.default("auto").describe("Whether a plan waits for `/approve`."),

  merge: mergeSchema
    .default("auto")
    .describe("Whether a merge waits for `/approve`. With `proven`, it does unless the tests prove the change."),
  merge_method: z
    .enum(["squash", "merge", "rebase"])
    .optional()
    .describe("How to merge. Unset, `squash` where the repository allows it."),
  merge_batch: z
    .number()
    .int()
    .min(1)
    .max(64)
    .optional()
    .describe("Ready changes that share one check before they merge. Unset, 8 on the local forge and else 1."),

  ci_grace_seconds: z.number().min(0).default(120).describe("How long checks may take to appear after a push."),
  ci_timeout_minutes: z.number().positive().default(120).describe("How long checks may take before a person is asked."),
  max_ci_reruns: count(0, 10, 1).describe("Reruns of a failed check, ours or the forge's, before any code is changed."),
  ignore_checks: names.default([]).describe("Checks that do not count, and workflows by the path of their file."),
  poll_interval: z.number().min(1).max(600).default(5).describe("Seconds between looks at a remote forge."),

  max_triagers: count(1, 64, 2).describe("Issues in triage at once."),
  max_planners: count(1, 64, 2).describe("Issues being planned at once."),
  max_workers: count(1, 64, 2).describe("Issues being implemented at once."),
  max_reviewers: count(1, 64, 2).describe("Issues being reviewed at once."),
  max_concurrent_runs: count(1, 256, 4).describe("Agent runs at once, over all stages."),
  max_concurrent_checks: z
    .number()
    .int()
    .min(1)
    .max(256)
    .optional()
    .describe("Checks at once, in one process. Unset, `max_concurrent_runs`."),
  max_open_pull_requests: count(1, 1000, 10).describe("No new pull request is begun while this many are open."),

  max_issue_attempts: count(1, 100, 3).describe("Failed runs of one stage before a person is asked."),
  max_review_fix_attempts: count(0, 100, 3).describe("Reworks after review, and again after conflicts."),
  max_ci_fix_attempts: count(0, 100, 2).describe("Reworks after a check fails on the way to merging."),
  max_route_backs: count(0, 100, 2).describe("Times that a later stage may send an issue back to planning."),
  max_issue_runs: count(1, 100_000, 60).describe("Agent runs over an issue's whole life."),
  max_issue_cost_usd: z.number().positive().default(25).describe("Dollars over an issue's whole life."),
  max_daily_cost_usd: z.number().positive().default(200).describe("Dollars a day, over all issues."),

  agent_timeout: seconds(3600).describe("Seconds that one agent run may take."),
  agent_idle_timeout: seconds(900).describe("Seconds that an agent may stay silent."),
  check_timeout: seconds(1800).describe("Seconds that each command may take."),
  keep_days: count(0, 36_500, 30).describe("Days that a finished issue's transcripts and merged commits are kept."),

  sandbox: z
    .enum(["auto", "required", "off"])
    .default("auto")
    .describe("Contain agents and commands. `auto` warns where there is no sandbox; `required` refuses to run."),
  notify_url: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe("Gets a Slack-compatible POST when a person is needed."),
  human_steering_authorized_users: names
    .optional()
    .describe("Logins whose comments count. Unset, everyone with write access; empty, nobody."),
  trusted_bots: names
    .default([])
    .describe("Bots whose remarks on a pull request count, and who may hand over their own. They give no directives."),
  label_prefix: z
    .string()
    .regex(/^[^\s,]{1,38}$/, "use 1 to 38 characters, with no space or comma")
    .default("hydraflow")
    .describe("The first word of the pipeline's labels."),
});

/** In an entry of `repos` a key has no default, since the top level stands in for it. */
const overrides = Object.entries(perRepository.shape).map(([key, field]): [string, z.ZodType] => [
  key,
  field instanceof z.ZodDefault || field instanceof z.ZodPrefault ? field.unwrap().optional() : field,
]);

const entrySchema = z.strictObject({
  ...Object.fromEntries(overrides),
  name: z
    .string()
    .regex(/^\w[\w.-]*(\/[\w.-]+)?$/, "use letters, digits, dots and dashes, with one slash at most")
    .describe("What `--repo` calls it, and what its journal is kept under."),
  forge: forgeSchema,
});

/** Every setting, with its range, default and meaning. The loader and the reference are both derived from this. */
export const settingsSchema = perRepository.extend({
  database_url: z
    .url({ protocol: /^postgres(ql)?$/ })
    .optional()
    .describe("The Postgres that a fleet shares, in place of SQLite."),
  repos: z
    .array(entrySchema)
    .min(1)
    .refine((repos) => allDiffer(repos.map((entry) => entry.name)), "give each a name of its own")
    .refine(
      (repos) => allDiffer(repos.map(({ forge }) => [forge.kind, forge.api_url, forge.repo, forge.path].join())),
      "two entries name the same repository",
    )
    .optional()
    .describe("Several repositories. Each has a `name` and a `forge`, and may replace any other key whole."),
});
export type Settings = z.infer<typeof settingsSchema>;
export type MergeMethod = NonNullable<Settings["merge_method"]>;

/** The settings for an issue with these labels. A label replaces each key whole, except that `roles` goes role by role. */
export function withLabelSettings(settings: Settings, labels: readonly string[]): Settings {
  const entries = Object.entries(settings.by_label).flatMap(([label, own]) => (hasLabel(labels, label) ? own : []));
  let result = settings;
  for (const own of entries) result = { ...result, ...own, roles: { ...result.roles, ...own.roles } };
  return result;
}

/** The settings for an issue with no label of `by_label`, and then with each. */
export function settingsOfEachLabel(settings: Settings): Settings[] {
  return [settings, ...Object.keys(settings.by_label).map((label) => withLabelSettings(settings, [label]))];
}

export function agentSettingsFor(settings: Settings, role: Role): AgentSettings {
  const ownStage = role === "triage" || role === "implement" || role === "review";
  return settings.roles[role] ?? (ownStage ? undefined : settings.roles.plan) ?? settings.agent;
}

/** The agent that made a run of this role: its own, or its fallback. */
export function agentSettingsOfRun(settings: Settings, role: Role, fallback = false): AgentSettings {
  const own = agentSettingsFor(settings, role);
  return (fallback && own.fallback) || own;
}

/** On GitHub an App's login ends in `[bot]`, which the list may leave out. */
export function isTrustedBot({ trusted_bots }: Settings, login: string): boolean {
  const spellings = [login, login.replace(/\[bot\]$/, "")].map((spelling) => spelling.toLowerCase());
  return trusted_bots.some((bot) => spellings.includes(bot.replace(/^@/, "").toLowerCase()));
}

/** Every agent that the settings name, fallbacks too. */
export function allAgents(settings: Settings): AgentSettings[] {
  const agents = new Set(settingsOfEachLabel(settings).flatMap(({ agent, roles }) => [agent, ...Object.values(roles)]));
  return [...agents].flatMap((one) => (one.fallback ? [one, one.fallback] : [one]));
}

/** Each repository that the settings serve, with the settings that hold for it. Only those in `repos` have a name. */
export function repositoriesOf({ repos, ...top }: Settings): { name?: string; settings: Settings }[] {
  if (!repos) return [{ settings: top }];
  return repos.map(({ name: named, ...own }) => ({ name: named, settings: settingsSchema.parse({ ...top, ...own }) }));
}

function allDiffer(texts: readonly string[]): boolean {
  return new Set(texts.map((text) => text.toLowerCase())).size === texts.length;
}
