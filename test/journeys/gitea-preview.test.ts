import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { gatewayTo } from "../support/gateway.ts";
import { giteaMissing, giteaRepository } from "../support/gitea.ts";
import { createWorld, eventually } from "../support/world.ts";

test.skipIf(giteaMissing)("on a real Gitea, preview only reads, and prints what it has after Ctrl-C", async () => {
  const { gateway, remote } = await gatewayTo(await giteaRepository());
  await remote.maintainer.file({ title: "Add a file", labels: ["hydraflow-find"] });
  for (const title of ["Make it better", "Make it faster"]) await remote.outsider.file({ title });
  const world = await createWorld({
    remote,
    settings: { max_triagers: 1 },
    script: {
      triage: ({ issue, read, ended }) => (issue.number === 1 ? { reason: read("README.md") } : ended.then(() => ({}))),
    },
  });
  const previewing = world.cli("preview", "--json");
  await eventually(() => expect(world.calls).toHaveLength(2));
  previewing.kill("SIGINT");
  const { stdout, stderr, exitCode } = await previewing;

  expect(exitCode, stderr).toBe(0);
  expect(stderr).toMatch(/^Previewing 3 issues of .*\n\[1\/3\] #1 ready, clarity 9/);
  expect(JSON.parse(stdout)).toMatchObject({
    issues: [{ number: 1, verdict: "ready", reason: expect.stringContaining("# shop-"), cost_usd: 0.1 }],
    not_previewed: [2, 3].map((number) => ({ number, cause: "interrupted" })),
    estimate_usd: null,
  });
  // Git fetches with a POST.
  expect(gateway.requests.filter((request) => !/^GET |git-upload-pack$/.test(request))).toEqual([]);
  expect(world.calls[0].directory).not.toContain(world.home);
  expect(existsSync(world.calls[0].directory)).toBe(false);
  expect(await world.text("status")).toContain("Previews today: at least $0.10, in 2 agent runs.");
});
