import { expect, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { fieldsOf, settingsShape } from "../../src/config/shape.ts";
import { intendedName } from "../../src/config/suggestion.ts";
import { scratchFolder } from "../support/git.ts";

const KEYS = [...fieldsOf(settingsShape()).keys()];

test.each([
  ["max_wrokers", "max_workers"],
  ["maxWorkers", "max_workers"],
  ["max-issue-cost-usd", "max_issue_cost_usd"],
  ["mrege", "merge"],
  ["sandbx", "sandbox"],
  ["check_cmd", "check_command"],
  ["max_daily_cost", "max_daily_cost_usd"],
  ["agent_timeout_seconds", "agent_timeout"],
])("%s is taken for %s", (typed, key) => expect(intendedName(typed, KEYS)).toBe(key));

test.each(["github_url", "max_tokens", "max_retries", "lint_command", "debug", "port", "x", ""])(
  "%j is like no key",
  (typed) => expect(intendedName(typed, KEYS)).toBeUndefined(),
);

test("the prefix that all variables share does not make them alike", async () => {
  const env = { HYDRAFLOW_HOST: "x", HYDRAFLOW_LOG_LEVEL: "x", HYDRAFLOW_TOKNE: "x" };
  expect((await loadSettings({ root: scratchFolder(), env })).warnings).toEqual([
    "variable HYDRAFLOW_HOST: it is unknown, and is ignored.",
    "variable HYDRAFLOW_LOG_LEVEL: it is unknown, and is ignored.",
    "variable HYDRAFLOW_TOKNE: it is unknown, and is ignored. Did you mean HYDRAFLOW_TOKEN?",
  ]);
});
