import { createHmac } from "node:crypto";
import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { startGitHub } from "../support/github/index.ts";
import { createWorld, eventually } from "../support/world.ts";
import { seen } from "./support.ts";

test("doctor passes on a forge that it can use, and names a refused token", async () => {
  const remote = await startGitHub();
  const world = await createWorld({ remote });
  expect(await world.json("doctor")).toMatchObject({ ok: true });
  expect(existsSync(world.home)).toBe(false);

  const refused = await createWorld({ remote, env: { HYDRAFLOW_TOKEN: "invented-token" } });
  const { exitCode, stdout } = await refused.cli("doctor");
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/problem .*\n +Fix: /);
  expect(stdout).not.toContain("invented-token");
});

test("a signed webhook starts an issue long before the next poll", async () => {
  const remote = await startGitHub();
  const env = { HYDRAFLOW_WEBHOOK_SECRET: "invented-secret" };
  const world = await createWorld({
    remote,
    env,
    script: { triage: { verdict: "park" } },
    settings: { poll_interval: 600 },
  });
  const run = world.cli("run", "--no-dashboard", "--port", "0");
  onTestFinished(async () => {
    run.kill();
    await run;
  });
  const url = /http:\/\/127\.0\.0\.1:\d+/.exec(await seen(run.stderr, "/webhooks/github"))?.[0];
  const deliver = async (number: number) => {
    const body = JSON.stringify({
      action: "labeled",
      issue: { number },
      repository: { full_name: remote.settings.repo },
    });
    const signature = createHmac("sha256", env.HYDRAFLOW_WEBHOOK_SECRET).update(body).digest("hex");
    const headers = { "x-github-event": "issues", "x-hub-signature-256": `sha256=${signature}` };
    expect((await fetch(`${url}/webhooks/github`, { method: "POST", body, headers })).status).toBe(202);
  };
  // A delivery is answered only once the pipeline has started, so the first poll is over.
  await deliver(await remote.maintainer.file({ title: "Not for the pipeline" }));

  const number = await remote.maintainer.file({ title: "Add a file", labels: ["hydraflow-find"] });
  await deliver(number);
  await eventually(() => expect(world.roles(number)).toContain("triage"));
});
