import { join } from "node:path";
import { expect, test } from "vitest";
import { giteaMissing, quickGiteaRepository } from "../support/gitea.ts";
import { createWorld } from "../support/world.ts";

test.skipIf(giteaMissing)(
  "on a real Gitea, ready changes share one check, and /revert takes one of them out",
  { timeout: 300_000 },
  async () => {
    const remote = await quickGiteaRepository();
    const world = await createWorld({ remote });
    const settings = { check_command: `echo issue-*.txt >> ${join(world.folder, "checks")}`, merge_batch: 8 };
    const checks = () => world.read("../checks").trim().split("\n");
    world.configure({ ...settings, merge: "manual" });
    for (const title of ["One", "Two"]) await remote.maintainer.file({ title, labels: ["hydraflow-plan"] });
    await world.run();
    await remote.maintainer.push("main", { "moved.txt": "x" });

    for (const number of [1, 2]) await remote.maintainer.comment(number, "/approve");
    await world.run();
    expect(checks().slice(2)).toEqual(["issue-1.txt issue-2.txt"]);

    world.configure(settings);
    await remote.maintainer.comment(1, "/revert It broke the cart.");
    await world.run();
    expect(await remote.inspect("ls-tree", "--name-only", "main")).toBe("README.md\nissue-2.txt\nmoved.txt");
    expect(checks().slice(3)).toEqual(["issue-2.txt"]);
    expect(await world.status()).toMatchObject({ state: "open", labels: ["hydraflow-hitl"] });
    expect(await world.lastComment()).toContain("It broke the cart.");
    expect(world.calls).toHaveLength(6);
  },
);
