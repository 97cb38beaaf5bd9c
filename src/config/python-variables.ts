/** The variables of the Python HydraFlow that are not read here, and what to do about each. */

type Row = readonly [names: string, advice: string];

function setting(key: string, note = ""): string {
  return `Set \`${key}\` in hydraflow.yaml instead.${note && ` ${note}`}`;
}

function role(name: string): string {
  return setting(`roles.${name}`, "It has a kind and a model; Gemini CLI is of kind acp.");
}

function notNeeded(reason: string): string {
  return `It is not needed: ${reason}.`;
}

/** The names are written without `HYDRAFLOW_`. */
const PREFIXED: readonly Row[] = [
  ["GITHUB_REPO", setting("forge.repo", "Also set `forge.kind` to github.")],
  ["GITHUB_HOST", setting("forge.api_url")],
  ["GITHUB_ASSIGNEE", notNeeded("issues are assigned to nobody")],
  ["GH_TOKEN", "Rename it to HYDRAFLOW_TOKEN."],
  ["GIT_USER_NAME", setting("git.name")],
  ["GIT_USER_EMAIL", setting("git.email")],
  ["MAIN_BRANCH", setting("base_branch")],
  [
    "STAGING_ENABLED STAGING_BRANCH",
    setting("base_branch", "Changes merge into that branch, and nothing promotes them to another."),
  ],
  [
    "RC_CADENCE_HOURS STAGING_PROMOTION_INTERVAL STAGING_RC_RETENTION_DAYS",
    notNeeded("no release candidates are made"),
  ],
  [
    "LABEL_FIND LABEL_PLAN LABEL_READY LABEL_REVIEW LABEL_HITL LABEL_FIXED",
    setting("label_prefix", "It changes the first word of all the labels."),
  ],

  ["TRIAGE TRIAGE_TOOL TRIAGE_MODEL", role("triage")],
  ["PLANNER PLANNER_TOOL PLANNER_MODEL", role("plan")],
  ["IMPLEMENT IMPLEMENTATION_TOOL MODEL", role("implement")],
  ["REVIEW REVIEW_TOOL REVIEW_MODEL", role("review")],
  ["SYSTEM SYSTEM_TOOL SYSTEM_MODEL", setting("agent", "It serves every role that has no agent of its own.")],
  ["AC AC_TOOL AC_MODEL VERIFICATION_JUDGE_TOOL", notNeeded("no separate agent writes or judges acceptance criteria")],
  [
    "SUBSKILL_TOOL SUBSKILL_MODEL SUBSKILL_CONFIDENCE_THRESHOLD MAX_SUBSKILL_ATTEMPTS " +
      "DEBUG_TOOL DEBUG_MODEL DEBUG_ESCALATION_ENABLED MAX_DEBUG_ATTEMPTS",
    notNeeded("a role has one agent, and does not move up to a stronger one"),
  ],
  [
    "BACKGROUND BACKGROUND_TOOL BACKGROUND_MODEL REPORT_ISSUE REPORT_ISSUE_MODEL SENTRY SENTRY_MODEL " +
      "TRANSCRIPT_SUMMARY TRANSCRIPT_SUMMARY_TOOL TRANSCRIPT_SUMMARY_MODEL WIKI_COMPILATION WIKI_COMPILATION_MODEL " +
      "CODE_GROOMING CODE_GROOMING_ENABLED CODE_GROOMING_MODEL ADR_REVIEW ADR_REVIEW_MODEL ADR_REVIEW_PROVIDER",
    notNeeded("there are no background loops"),
  ],
  [
    "MEMORY_COMPACTION_TOOL MEMORY_COMPACTION_MODEL MEMORY_JUDGE_MODEL " +
      "HINDSIGHT_ENABLED HINDSIGHT_URL HINDSIGHT_API_KEY HINDSIGHT_EXCLUSIVE HINDSIGHT_TIMEOUT",
    notNeeded("there is no memory store, and agents read the repository's AGENTS.md and CLAUDE.md"),
  ],
  [
    "MAX_CI_LOG_CHARS MAX_ISSUE_BODY_CHARS MAX_MANIFEST_PROMPT_CHARS MAX_MEMORY_PROMPT_CHARS " +
      "MAX_REVIEW_DIFF_CHARS MAX_RUNTIME_LOG_CHARS MAX_TRANSCRIPT_SUMMARY_CHARS",
    notNeeded("the limits on a prompt's size are fixed"),
  ],
  ["GATEWAY_BASE_URL", setting("agent.env", "List in it the variables that point your agent at a gateway.")],
  [
    "GATEWAY_CONTROL_TOKEN GATEWAY_FLEET_RATCHET_ENABLED GATEWAY_ENFORCEMENT_CANARY_REPO",
    notNeeded("HydraFlow runs no gateway"),
  ],
  ["SCHEDULING_MODEL EXECUTION_RUNTIME", notNeeded("there is one way to schedule work")],
  [
    "DIRECTOR_TURN_TIMEOUT_SECONDS DIRECTOR_SHADOW_ENABLED DIRECTOR_SHADOW_USD_BUDGET DIRECTOR_SHADOW_USD_CEILING",
    notNeeded("no agent directs the others"),
  ],

  ["TEST_COMMAND", setting("check_command", "It is read as `test_command` only if it has {files}.")],
  ["QUALITY_TIMEOUT", setting("check_timeout")],
  ["DATA_POLL_INTERVAL", setting("poll_interval")],
  ["DAILY_COST_BUDGET_USD", setting("max_daily_cost_usd")],
  ["EXECUTION_MODE", setting("sandbox", "No container is started; `required` refuses to run agents uncontained.")],
  ["DRY_RUN", "There is no dry run: `run` does real work. Try `hydraflow demo`, or set `merge` to manual."],

  ["DASHBOARD_PORT", "Use `hydraflow run --port` instead."],
  ["DASHBOARD_HOST DASHBOARD_URL", notNeeded("the dashboard listens on 127.0.0.1 only, and `run` prints its address")],
  [
    "WHATSAPP_ENABLED WHATSAPP_PHONE_ID WHATSAPP_TOKEN WHATSAPP_VERIFY_TOKEN WHATSAPP_RECIPIENT",
    setting("notify_url", "It gets a Slack-compatible POST, and people answer on the issue."),
  ],
  ["OTEL_ENABLED ENV", notNeeded("HydraFlow sends no traces or error reports, and serves /metrics")],
];

/** Any program may use these names, so they mean something only in a `.env` that is the Python HydraFlow's. */
const UNPREFIXED: readonly Row[] = [
  [
    "ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN OPENAI_API_KEY GEMINI_API_KEY",
    "Export it instead, since only the HYDRAFLOW_ lines of .env are read.",
  ],
  ["GH_TOKEN GITHUB_TOKEN", "Rename it to HYDRAFLOW_TOKEN, or export it."],
  ["SENTRY_DSN SENTRY_AUTH_TOKEN SENTRY_ORG", notNeeded("HydraFlow neither reports to Sentry nor reads from it")],
  [
    "HONEYCOMB_API_KEY OTEL_EXPORTER_OTLP_ENDPOINT OTEL_SERVICE_NAME HF_ENV OKAHU_API_KEY " +
      "MONOCLE_CLAUDE_DEBUG MONOCLE_CLAUDE_ENABLED MONOCLE_EXPORTER MONOCLE_SERVICE_NAME",
    notNeeded("HydraFlow sends no traces, and serves /metrics"),
  ],
  ["GATEWAY_GOVERNED_REPOS", notNeeded("HydraFlow runs no gateway")],
];

function byName(rows: readonly Row[], prefix: string): [string, string][] {
  return rows.flatMap(([names, advice]) => names.split(" ").map((name): [string, string] => [prefix + name, advice]));
}

export const PYTHON_VARIABLES: ReadonlyMap<string, string> = new Map([
  ...byName(PREFIXED, "HYDRAFLOW_"),
  ...byName(UNPREFIXED, ""),
]);

/** Both use the name HYDRAFLOW_TEST_COMMAND, but there it ran the whole suite. */
export function isPythonVariable(name: string, value = ""): boolean {
  return PYTHON_VARIABLES.has(name) && !(name === "HYDRAFLOW_TEST_COMMAND" && value.includes("{files}"));
}

export function pythonVariableWarning(name: string): string | undefined {
  const advice = PYTHON_VARIABLES.get(name);
  return advice && `the Python HydraFlow used it, and it is ignored here. ${advice}`;
}
