import { describe, expect, test } from "vitest";
import { connect } from "../forge/server-contract.ts";
import { failureOf } from "../support/error-kind.ts";
import { gatewayTo } from "../support/gateway.ts";
import { giteaMissing, giteaRepository, quickGiteaRepository } from "../support/gitea.ts";
import { createGitWorld } from "../support/in-process/world.ts";
import { believedAnswers, PROXY_ANSWERS } from "../support/proxy.ts";

/** The first issue waits for a person, who has been asked about its plan. */
async function withQuestion() {
  const { gateway, remote } = await gatewayTo(await quickGiteaRepository());
  const world = await createGitWorld({ remote, script: { plan: { outcome: "blocked" } } });
  await remote.maintainer.file({ title: "Add a file", labels: ["hydraflow-find"] });
  await world.run();
  gateway.requests.length = 0;
  const lookUps = (login: string) => gateway.requests.filter((line) => line.endsWith(`/${login}/permission`)).length;
  const reads = () => gateway.requests.filter((line) => /\/timeline\?limit=\d+$/.test(line)).length;
  return { gateway, remote, world, lookUps, reads };
}

describe.skipIf(giteaMissing)("on a real Gitea", () => {
  test("an issue goes on after nine seconds of 404, and one that is really deleted is let go", async () => {
    const { gateway, remote, world } = await withQuestion();
    await remote.maintainer.comment(1, "Use euros.");
    let until: number | undefined;
    gateway.fault = (request) => {
      if (request.endsWith("/issues/1")) until ??= world.clock.now() + 9000;
      return world.clock.now() < (until ?? 0) ? 404 : undefined;
    };
    await world.run();
    expect(world.prompt("plan")).toContain("Use euros.");
    expect(await world.inbox()).toHaveLength(1);

    await remote.api("maintainer", "DELETE", "/issues/1");
    await world.run();
    expect(await world.inbox()).toEqual([]);
  });

  test("two pages of comments by one person cost one look-up, whether or not it fails", async () => {
    const { gateway, remote, world, lookUps, reads } = await withQuestion();
    for (let count = 0; count < 55; count++) await remote.outsider.comment(1, `Remark ${count}`);
    gateway.fault = (request) => (request.endsWith("/outsider/permission") ? 400 : undefined);
    await world.run();
    expect(lookUps("outsider")).toBeGreaterThan(0);
    expect(lookUps("outsider")).toBeLessThanOrEqual(reads());

    gateway.fault = () => undefined;
    gateway.requests.length = 0;
    await world.run();
    expect(lookUps("outsider")).toBe(1);
  });

  test("a permission that is revoked holds for the very next comment", async () => {
    const { remote, world } = await withQuestion();
    const grant = (permission: string) => remote.api("maintainer", "PUT", "/collaborators/outsider", { permission });
    await grant("write");
    await remote.outsider.comment(1, "Use euros.");
    world.start();
    await world.until(() => expect(world.callsOf("plan")).toHaveLength(2));
    await world.until(async () => expect(await world.inbox()).toHaveLength(1));
    await grant("read");
    await remote.outsider.comment(1, "Use pounds.");
    await remote.maintainer.comment(1, "Use yen.");
    await world.until(() => expect(world.prompt("plan")).toContain("Use yen."));

    expect(world.prompt("plan")).not.toContain("Use pounds.");
  });

  test("a token that lacks a scope, or whose account only reads, is refused before any run", async () => {
    const remote = await giteaRepository();
    await remote.maintainer.file({ title: "Add a file", labels: ["hydraflow-find"] });
    const narrow = await remote.server.createToken("pipeline", ["read:user", "write:issue", "read:repository"]);
    for (const [token, lack] of [
      [narrow, /^lasting: .*scope write:repository/],
      [remote.tokenOf("outsider"), /^lasting: The account cannot write/],
    ] as const) {
      const world = await createGitWorld({ remote: { ...remote, token } });
      expect(await failureOf(world.run())).toMatch(lack);
      expect(world.calls).toEqual([]);
    }
  });

  test("no read or write takes a proxy's success for Gitea's", async () => {
    const remote = await giteaRepository();
    const { forge, server } = await connect(remote);
    await remote.maintainer.file({ title: "Add a file", labels: ["bug"] });
    const comment = await forge.createComment(1, "text");
    const head = await remote.inspect("rev-parse", "main");
    const branch = () => remote.api("maintainer", "POST", "/branches", { new_branch_name: "spare" }).catch(() => {});
    const actions: Record<string, [action: () => Promise<unknown>, prepare?: () => Promise<unknown>]> = {
      read: [() => forge.readIssue(1)],
      checks: [() => server.readChecks(head)],
      access: [
        async () => {
          for await (const { level } of server.checkAccess()) expect(level).toBe("ok");
        },
      ],
      editComment: [() => forge.editComment(1, comment, "other")],
      addLabels: [() => forge.addLabels(1, ["bug"]), () => forge.removeLabel(1, "bug")],
      removeLabel: [() => forge.removeLabel(1, "bug"), () => remote.maintainer.label(1, "bug")],
      deleteBranch: [() => forge.deleteBranch("spare", head), branch],
    };
    // The others are not JSON, which one check rejects for every request.
    for (const answer of [PROXY_ANSWERS[2], PROXY_ANSWERS[4]]) {
      for (const [name, [action, prepare]] of Object.entries(actions)) {
        const believed = await believedAnswers(answer, async () => {
          await prepare?.();
          return action;
        });
        expect.soft(believed, name).toEqual([]);
      }
    }
  });

  test("a protected branch and an archived repository are lasting", async () => {
    const remote = await giteaRepository();
    const { forge } = await connect(remote);
    const repository = await (await (await createGitWorld({ remote })).project()).openRepository();
    const branches = { base: "main", head: "hydraflow/issue-1" };
    const { base } = await repository.fetch(branches);
    const push = () => failureOf(repository.push(branches, base, undefined));
    await remote.maintainer.file({ title: "Add a file" });

    await remote.api("maintainer", "POST", "/branch_protections", { rule_name: "hydraflow/*" });
    expect(await push()).toMatch(/^lasting: Branch protection refuses the push/);
    await remote.api("maintainer", "PATCH", "", { archived: true });
    expect(await push()).toMatch(/^lasting: The repository is archived/);
    expect(await failureOf(forge.createComment(1, "text"))).toMatch(/^lasting: The repository is archived/);
  });
});
