import { expect, test } from "vitest";
import { judgeChecks } from "../../../src/domain/rules/merge-readiness.ts";
import { settingsSchema } from "../../../src/domain/settings.ts";

const GRACE = 120_000;
const TIMEOUT = 7_200_000;

test.each([
  ["a green check within the grace time", "test:passed", {}, 0, "grace"],
  ["a green check after it", "test:passed", {}, GRACE, "passed"],
  ["a green required check at once", "test:passed", { required: ["test"] }, 0, "passed"],
  ["a required check that is absent", "lint:passed", { required: ["test"] }, GRACE, "pending"],
  ["a pending check that is not required", "test:passed lint:pending", { required: ["test"] }, GRACE, "pending"],
  ["a check pending for too long", "test:pending", {}, TIMEOUT, "overdue"],
  ["a failed check beside an overdue one", "test:pending lint:failed", {}, TIMEOUT, "failed"],
  ["a failed check whose rerun does not show yet", "test:failed", { rerunning: ["test"] }, GRACE, "pending"],
  ["a rerun that never shows", "test:failed", { rerunning: ["test"] }, TIMEOUT, "failed"],
  ["an ignored check that failed", "test:passed noisy:failed", {}, GRACE, "passed"],
  ["an ignored check that is required", "noisy:failed", { required: ["noisy"] }, GRACE, "failed"],
  ["only skipped and ignored checks", "test:skipped noisy:passed", {}, GRACE, "unchecked"],
])("%s is judged rightly", (_what, states, facts, now, kind) => {
  const checks = states.split(" ").map((check) => {
    const [name, state] = check.split(":");
    return { id: name, name, state };
  });
  const settings = settingsSchema.parse({ ignore_checks: ["noisy"] });
  expect(judgeChecks({ checks, required: [], rerunning: [], since: 0, now, ...facts }, settings).kind).toBe(kind);
});
