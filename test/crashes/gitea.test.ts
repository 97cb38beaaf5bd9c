import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { giteaMissing, giteaRepository, giteaServer } from "../support/gitea.ts";
import { createWorld } from "../support/world.ts";
import { killTest } from "./kill-test.ts";

test.skipIf(giteaMissing)("with the state folder deleted, an issue goes on from its label and branch", async () => {
  const remote = await giteaRepository();
  const world = await createWorld({ remote, settings: { check_command: "true", ci_grace_seconds: 120 } });
  await remote.maintainer.file({ title: "Add a file", labels: ["hydraflow-find"] });
  await world.run();
  rmSync(world.home, { recursive: true });
  world.configure({ ci_grace_seconds: 0 });
  await world.run();

  expect(await world.show()).toMatchObject({ state: "closed", labels: ["hydraflow-fixed"], comments: [{}] });
  expect(await remote.api("maintainer", "GET", "/pulls?state=all")).toMatchObject([{ merged: true }]);
  expect(world.roles()).toEqual(["triage", "plan", "implement", "review", "review"]);
});

test.skipIf(giteaMissing || process.platform !== "linux")(
  "every issue merges once after kills at random moments",
  async () => {
    expect(await killTest({ kills: 4, seed: 1, server: await giteaServer() })).toMatchObject({ kills: 4, faults: [] });
  },
  240_000,
);
