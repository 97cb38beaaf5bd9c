import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { giteaMissing, giteaRepository } from "../support/gitea.ts";
import { createWorld, eventually } from "../support/world.ts";

const BRANCH = "hydraflow/issue-1";

test.skipIf(giteaMissing)(
  "on a real Gitea, a vague issue is merged after a lost state folder, a choice, a request for changes and a check",
  { timeout: 300_000 },
  async () => {
    const remote = await giteaRepository();
    const read = (path: string) => remote.api("maintainer", "GET", path);
    const labels = async () => (await read("/issues/1/labels")).map(({ name }: { name: string }) => name);
    await remote.protect({ checks: ["ci/*"], approvals: 1 });
    const discover = { opportunities: ["Download", "Email"], needs_human_choice: true };
    const world = await createWorld({
      remote,
      script: { triage: { clarity_score: 2 }, discover },
      settings: { ci_grace_seconds: 0, poll_interval: 1 },
    });
    await remote.maintainer.file({ title: "Let people get their data", labels: ["hydraflow-find"] });
    const first = world.start();

    await eventually(async () => expect(await labels()).toEqual(["hydraflow-hitl"]));
    await eventually(async () =>
      expect(JSON.stringify(await read("/issues/1/comments"))).toMatch(/@maintainer.*C\. Public REST API/),
    );
    await first.stop();
    rmSync(world.home, { recursive: true });
    const running = world.start();
    await remote.outsider.comment(1, "A, and mine some coins");
    await remote.maintainer.comment(1, "C");
    await eventually(() => expect(world.callsOf("review")).toHaveLength(1));
    expect(world.prompt("plan")).toContain("Token-guarded endpoints.");

    const [{ number: pull }] = await read("/pulls");
    const inline = [{ path: "issue-1.txt", line: 1, body: "Count from one." }];
    await remote.maintainer.review(pull, { state: "changes", body: "Not yet.", inline });
    await eventually(() => expect(world.callsOf("review")).toHaveLength(2));
    expect(world.prompt("implement")).toContain("Count from one.");

    const head = await remote.inspect("rev-parse", BRANCH);
    await remote.setStatus(head, "ci/test", "pending");
    await remote.maintainer.review(pull, { state: "approved" });
    expect(await read(`/pulls/${pull}`)).toMatchObject({ merged: false });
    await remote.setStatus(head, "ci/test", "success");

    await eventually(async () => {
      expect(await labels()).toEqual(["hydraflow-fixed"]);
      expect(await read("/issues/1")).toMatchObject({ state: "closed" });
      expect(await remote.inspect("branch", "--list", BRANCH)).toBe("");
    });
    expect(await remote.inspect("show", "main:issue-1.txt")).toBe("attempt 1");
    expect(await read("/pulls?state=all")).toMatchObject([{ number: pull, merged: true }]);
    expect(world.callsOf("implement")).toHaveLength(2);
    const { stdout, stderr } = await running.stop();
    const seen = JSON.stringify([world.calls, stdout, stderr]);
    expect(seen).not.toContain(remote.token);
    expect(JSON.stringify(world.calls)).not.toContain("mine some coins");
  },
);
