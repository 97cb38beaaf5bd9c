import { describe, expect, it, onTestFinished, vi } from "vitest";
import { settingsSchema } from "../../../src/domain/settings.ts";
import { failureOf } from "../../support/error-kind.ts";
import { answerOnce, PROXY_ANSWERS } from "../../support/proxy.ts";
import { propose } from "../contract.ts";
import { asAdmin, gitHubFixture } from "./fixture.ts";

async function withPull(envOf?: Parameters<typeof gitHubFixture>[0]) {
  const fixture = await gitHubFixture(envOf);
  const request = await propose(fixture);
  // The first reading only makes GitHub start to work out whether it can be merged.
  await fixture.forge.readPullRequest(request.pullRequest);
  return { ...fixture, request, number: request.pullRequest, head: request.head };
}

/** GitHub may call a pull request clean because this viewer can bypass the rules. */
function reportClean() {
  const send = fetch;
  const spy = vi.spyOn(globalThis, "fetch").mockImplementation(async (...request) => {
    const response = await send(...request);
    const text = (await response.text()).replace(/("mergeable_state":)"(blocked|behind)"/, '$1"clean"');
    return new Response(text || null, response);
  });
  onTestFinished(() => spy.mockRestore());
}

describe.each(["protect", "setRuleset"] as const)("an admin's token under %s", (setRules) => {
  async function guarded(rules: { approvals?: number; checks?: string[]; upToDate?: boolean }) {
    reportClean();
    const fixture = await withPull(asAdmin);
    await fixture.github[setRules](rules);
    return fixture;
  }

  it("merges only once enough people with write access approve", async () => {
    const { github, forge, request, number } = await guarded({ approvals: 2 });
    await github.outsider.review(number, { state: "approved" });
    await github.person("reviewer", "write").review(number, { state: "approved" });
    expect(await forge.merge(request)).toEqual({ kind: "refused", reason: expect.stringContaining("1 of 2") });
    await github.person("second-reviewer", "write").review(number, { state: "approved" });
    expect(await forge.merge(request)).toEqual({ kind: "merged" });
    expect(github.state.pull(number).pull.merged?.bypassed).toBe(false);
  });

  it("waits for required checks, and for the branch to be up to date", async () => {
    const { github, forge, server, request, number, head } = await guarded({ checks: ["ci"], upToDate: true });
    expect(await server.readProtection(number)).toMatchObject({ required: ["ci"], state: "blocked" });
    await github.setStatus(head, "ci", "success");
    expect(await server.readProtection(number)).toMatchObject({ state: "satisfied" });
    const base = await github.maintainer.push("main", { "other.txt": "other\n" });
    expect(await forge.merge({ ...request, base })).toMatchObject({ kind: "refused" });
    expect(await server.readProtection(number)).toMatchObject({ state: "behind" });
  });

  it("goes through the merge queue, and notices being dropped from it", async () => {
    const { github, forge, server, request, number } = await withPull(asAdmin);
    await github[setRules]({ mergeQueue: true });
    for (let turn = 0; turn < 2; turn++) {
      expect(await forge.merge(request)).toEqual({ kind: "queued" });
      expect(await server.readProtection(number)).toMatchObject({ state: "queued" });
      github.runMergeQueue("eject");
    }
    expect(github.state.pull(number).pull.merged).toBeUndefined();
  });
});

describe("GitHub pull requests", () => {
  it("refuses an admin's merge where the rules cannot be read, and does not keep asking", async () => {
    const { github, forge, server, request, number, cost, time } = await withPull(asAdmin);
    reportClean();
    await github.protect({ approvals: 1 });
    github.fail(/protection|graphql|rules/, { status: 403, message: "Forbidden", times: 99 });
    expect(await forge.merge(request)).toEqual({ kind: "refused", reason: expect.stringContaining("bypass") });
    time.skipped += 5 * 60_000;
    expect(await cost(() => server.readProtection(number))).toEqual([]);
  });

  it("refuses a draft and a method that is not allowed, and picks one that is", async () => {
    const { github, forge, request, number } = await withPull();
    const { pull } = github.state.pull(number);
    pull.draft = true;
    expect(await forge.merge(request)).toEqual({ kind: "refused", reason: expect.stringContaining("draft") });
    pull.draft = false;
    github.state.options.allow_squash_merge = false;
    expect(await forge.merge({ ...request, method: "squash" })).toMatchObject({ kind: "refused" });
    expect(await forge.merge(request)).toEqual({ kind: "merged" });
    expect(pull.merged?.method).toBe("merge");
  });

  it("does not merge onto a base that was not checked", async () => {
    const { github, forge, request } = await withPull();
    await github.maintainer.push("main", { "other.txt": "other\n" });
    expect(await forge.merge(request)).toEqual({ kind: "moved" });
  });

  it("reads comments, reviews and inline comments, and polls them for free", async () => {
    const { github, server, number, head, cost } = await withPull();
    await github.maintainer.comment(number, "/pause");
    await github.maintainer.review(number, {
      state: "changes",
      inline: [{ path: "feature.txt", line: 1, body: "No." }],
    });
    expect(await server.readDiscussion(number)).toMatchObject({
      comments: [{ author: "maintainer", body: "/pause" }],
      reviews: [{ state: "changes", commit: head }],
      inline: [{ path: "feature.txt", line: 1, body: "No." }],
    });
    const poll = () =>
      Promise.all([server.readDiscussion(number), server.readChecks(head), server.readProtection(number)]);
    await poll();
    expect(await cost(poll)).toEqual([]);
  });

  it("reads every page of check runs and statuses", async () => {
    const { github, server, head } = await withPull();
    for (let count = 0; count < 101; count++) {
      github.setCheckRun(head, `job ${count}`, "success");
      await github.setStatus(head, `status ${count}`, "pending");
    }
    expect(await server.readChecks(head)).toHaveLength(202);
  });

  it("reads the end of a log or else the summary, and reruns a workflow's failed jobs together", async () => {
    const { github, server, head } = await withPull();
    const log = `${"noise\n".repeat(100_000)}2026-01-01T00:00:00.0000000Z ##[error]it broke\nPost job cleanup.\nnoise`;
    github.setCheckRun(head, "test", "failure", { log });
    github.setCheckRun(head, "lint", "timed_out");
    github.setCheckRun(head, "scan", "failure", { app: "scanner", summary: "One finding" });
    await github.setStatus(head, "deploy", "failure");
    const checks = await server.readChecks(head);
    const logs = Object.fromEntries(
      await Promise.all(checks.map(async (one) => [one.name, await server.readLog(one)])),
    );
    expect(logs.test.slice(-24)).toBe("\nnoise\n##[error]it broke");
    expect(logs.test.length).toBeLessThanOrEqual(20_000);
    expect(logs.scan).toContain("One finding");
    expect((await server.rerun(checks)).map(({ name }) => name).sort()).toEqual(["lint", "test"]);
    expect((await server.readChecks(head)).filter(({ state }) => state === "pending")).toHaveLength(2);
  });
});

describe("a base that demands signed commits", () => {
  const unsigned = { kind: "refused", reason: expect.stringMatching(/demands signed commits.*git\.signing_key/) };

  it.each([
    ["protect", "a writer", undefined],
    ["protect", "an admin", asAdmin],
    ["setRuleset", "a writer", undefined],
    ["setRuleset", "an admin", asAdmin],
  ] as const)("under %s, tells %s of git.signing_key, and merges once they are signed", async (setRules, _, envOf) => {
    if (envOf) reportClean();
    const { github, forge, server, request, head } = await withPull(envOf);
    const problems = async (settings: object) =>
      (await server.diagnose(undefined, settingsSchema.parse(settings))).flatMap(({ level, subject }) =>
        level === "problem" ? [subject] : [],
      );
    await github[setRules]({});
    expect(await problems({})).toEqual([]);
    await github[setRules]({ signatures: true });
    expect(await problems({})).toEqual(["git.signing_key"]);
    expect(await problems({ git: { signing_key: "key" }, merge_method: "rebase" })).toEqual(["merge_method"]);
    expect(await forge.merge(request)).toEqual(unsigned);
    github.state.verified.add(head);
    expect(await forge.merge(request)).toEqual({ kind: "merged" });
  });

  it("names the setting when only the refusal of the merge shows the rule", async () => {
    const { github, forge, request } = await withPull();
    github.fail("PUT", { status: 405, message: "Commits must have verified signatures." });
    expect(await forge.merge(request)).toEqual(unsigned);
  });
});

it("names git.sign_off where a DCO check is required", async () => {
  const { github, server } = await gitHubFixture();
  github.setRuleset({ checks: ["DCO"] });
  const subjects = async (sign_off: boolean) =>
    (await server.diagnose(undefined, { git: { sign_off } })).map(({ subject }) => subject);
  expect(await subjects(false)).toContain("git.sign_off");
  expect(await subjects(true)).not.toContain("git.sign_off");
});

it.each([
  ["merged", false],
  ["queued", true],
])("a change is not taken for %s on a proxy's word", async (kind, mergeQueue) => {
  const { github, forge, request } = await withPull();
  github.setRuleset({ mergeQueue });
  for (const answer of PROXY_ANSWERS) {
    answerOnce(/^PUT .*\/merge|enqueuePullRequest/, answer);
    await expect(forge.merge(request)).rejects.toThrow(/not GitHub's|not whole JSON/);
  }
  expect(await forge.merge(request)).toEqual({ kind });
});

describe("an App's approval", () => {
  it.each([
    ["setRuleset", "a writer", undefined],
    ["setRuleset", "an admin", asAdmin],
    ["protect", "an admin", asAdmin],
  ] as const)("under %s counts for %s only if GitHub counts it", async (setRules, _, envOf) => {
    if (envOf) reportClean();
    const { github, forge, request, number } = await withPull(envOf);
    await github[setRules]({ approvals: 1 });
    await github.bot.review(number, { state: "approved" });
    expect(await forge.merge(request)).toEqual({
      kind: "refused",
      reason: expect.stringContaining("approving review"),
    });
    await github.person("reviewer[bot]", "write").review(number, { state: "approved" });
    expect(await forge.merge(request)).toEqual({ kind: "merged" });
    expect(github.state.pull(number).pull.merged?.bypassed).toBe(false);
  });

  it("does not let an admin past the rule where GitHub will not say whether it counts", async () => {
    reportClean();
    const { github, forge, request, number } = await withPull(asAdmin);
    github.setRuleset({ approvals: 1 });
    await github.bot.review(number, { state: "approved" });
    github.fail("/graphql", { status: 403, message: "Forbidden" });
    expect(await forge.merge(request)).toEqual({ kind: "refused", reason: expect.stringContaining("0 of 1") });
  });
});

it("an admin's merge is held up by a rule on the commit that it would make, but by none on names or pushes", async () => {
  const { github, forge, request } = await withPull(asAdmin);
  const parameters = { operator: "starts_with", pattern: "main" };
  github.state.ruleset = { others: [{ type: "commit_message_pattern", parameters }] };
  expect(await forge.merge(request)).toMatchObject({ reason: expect.stringContaining("commit_message_pattern") });
  const others = [
    { type: "branch_name_pattern", parameters },
    { type: "tag_name_pattern", parameters },
    { type: "file_path_restriction", parameters: { restricted_file_paths: ["secrets"] } },
    { type: "file_extension_restriction", parameters: { restricted_file_extensions: ["*.exe"] } },
    { type: "max_file_path_length", parameters: { max_file_path_length: 200 } },
    { type: "max_file_size", parameters: { max_file_size: 10 } },
  ];
  github.state.ruleset = { others };
  expect(await forge.merge(request)).toEqual({ kind: "merged" });
});

it("a merge that GitHub refuses for a workflow names that permission", async () => {
  const { github, forge, request } = await withPull();
  const message = "refusing to allow a GitHub App to create or update workflow `ci.yml` without `workflows` permission";
  github.fail("PUT", { status: 403, message });
  expect(await forge.merge(request)).toMatchObject({ reason: expect.stringContaining("Workflows: write") });
});

describe("leaving the merge queue", () => {
  async function queued() {
    const fixture = await withPull();
    await fixture.github.protect({ mergeQueue: true });
    expect(await fixture.forge.merge(fixture.request)).toEqual({ kind: "queued" });
    const isQueued = () => fixture.github.state.pull(fixture.number).pull.queuedBy !== undefined;
    return { ...fixture, isQueued, dequeue: async () => fixture.server.dequeue?.(fixture.number) };
  }

  it.each(["RATE_LIMIT", "RATE_LIMITED"])("waits out GraphQL's %s", async (type) => {
    const { github, time, dequeue, isQueued } = await queued();
    github.fail("/graphql", { status: 200, type, resetIn: 300 });
    await dequeue();
    expect(isQueued()).toBe(false);
    expect(time.skipped).toBeGreaterThan(299_000);
  });

  it("fails aloud while GraphQL is in trouble, and works as soon as that is over", async () => {
    const { github, dequeue, isQueued } = await queued();
    const message = "Something went wrong while executing your query.";
    github.fail("/graphql", { status: 200, type: "INTERNAL", message });
    expect(await failureOf(dequeue())).toMatch(/^passing: .*Something went wrong/);
    await dequeue();
    expect(isQueued()).toBe(false);
  });

  it("does not depend on what GitHub says of whether it can be merged", async () => {
    const { github, dequeue, isQueued } = await queued();
    await github.maintainer.push("main", { "other.txt": "other\n" });
    await dequeue();
    expect(isQueued()).toBe(false);
  });
});
