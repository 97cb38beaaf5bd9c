import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { defaultBranches } from "../../src/domain/branches.ts";
import { isAbort } from "../../src/domain/errors.ts";
import { Mirror } from "../../src/git/mirror.ts";
import { Remote } from "../../src/git/remote.ts";
import { connect } from "../forge/server-contract.ts";
import { gatewayTo } from "../support/gateway.ts";
import { scratchFolder } from "../support/git.ts";
import { startGitHub } from "../support/github/index.ts";
import { createWorld, eventually } from "../support/world.ts";

/** Less than any time-out of a request or of git, so a command that waits for one fails the test. */
const LIMIT = { timeout: 55_000 };

test(
  "a fleet's work is still shared while the process stops, but not waited for if the forge hangs",
  LIMIT,
  async () => {
    const { gateway, remote: github } = await gatewayTo(await startGitHub());
    const { server } = await connect(github);
    const stopping = new AbortController();
    const mirror = new Mirror(join(scratchFolder(), "mirror.git"));
    const remote = new Remote({ mirror, address: server.gitAddress }, "main", stopping.signal);
    const { base } = await remote.fetch(defaultBranches(1, "main"));
    stopping.abort();
    await remote.sharedCommits.share(1, base);
    expect(await github.inspect("for-each-ref", "refs/hydraflow")).toContain(base);

    gateway.fault = () => "hang";
    await expect(remote.sharedCommits.share(2, base)).rejects.toSatisfy(isAbort);
    await expect(remote.sharedCommits.drop(1)).rejects.toSatisfy(isAbort);
    expect(gateway.hung).toHaveLength(1);
  },
);

test.each([
  ["--no-dashboard", "the first request", /./],
  ["--until-idle", "the first fetch", /git-upload-pack/],
  ["--no-dashboard", "the first list of issues", /\/issues\?/],
  ["--until-idle", "a write in mid-run", /POST .*\/comments/],
  ["--no-dashboard", "a push", /git-receive-pack/],
  ["--until-idle", "a merge", /PUT .*\/merge/],
])("run %s stops on SIGTERM while the forge hangs from %s on", LIMIT, async (flag, _when, trigger) => {
  const { gateway, remote } = await gatewayTo(await startGitHub());
  gateway.fault = (request) => (gateway.hung.length > 0 || trigger.test(request) ? "hang" : undefined);
  const world = await createWorld({ remote, settings: { check_command: "true" } });
  await remote.maintainer.file({ title: "Add a file", labels: ["hydraflow-find"] });
  const running = world.cli("run", flag);
  onTestFinished(() => void running.kill("SIGKILL"));
  await eventually(() => expect(gateway.hung).not.toEqual([]));
  // Not execa's own kill, which follows up with a SIGKILL.
  process.kill(running.pid as number, "SIGTERM");
  const { exitCode, stderr } = await running;
  expect(exitCode, stderr).toBe(0);
});
