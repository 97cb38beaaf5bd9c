import { execa } from "execa";
import { expect, test } from "vitest";
import { startGitHub } from "../support/github/index.ts";
import { onGitHub } from "../support/github-world.ts";
import { createWorld, eventually } from "../support/world.ts";

const LIST_ISSUES = "GET /repos/{owner}/{repo}/issues";

test("neither agents nor commands get the forge's token, even under a name that the user passes on", async () => {
  const github = await startGitHub();
  const world = await createWorld({
    remote: github,
    env: { GH_TOKEN: github.token },
    settings: { check_command: 'test -z "$GH_TOKEN$HYDRAFLOW_TOKEN"', workspace: { env: ["GH_TOKEN"] } },
  });
  await github.maintainer.file({ title: "Add a file", labels: ["hydraflow-find"] });
  await world.run();

  expect(github.state.issue(1).state).toBe("closed");
  expect(JSON.stringify(world.calls)).not.toContain(github.token);
});

test("a run that outlasts an App's token pushes with a fresh one, and no token is left on disk or in the log", async () => {
  const github = await startGitHub();
  github.app.tokenSeconds = 3;
  const world = await createWorld({
    remote: github,
    settings: { check_command: "sleep 3" },
    env: { HYDRAFLOW_TOKEN: "", HYDRAFLOW_APP_ID: String(github.app.id), HYDRAFLOW_APP_KEY: github.app.privateKey() },
  });
  await github.maintainer.file({ title: "Add a file", labels: ["hydraflow-plan"] });
  const { stderr } = await world.run();

  expect(github.state.issue(1).state).toBe("closed");
  expect(github.app.tokens.length).toBeGreaterThan(1);
  const patterns = github.app.tokens.flatMap((token) => ["-e", token]);
  expect((await execa("grep", ["-rlF", ...patterns, world.folder], { reject: false })).exitCode).toBe(1);
  expect(stderr).not.toContain("ghs_");
});

test("a signed webhook wakes an issue at once; a forged one is refused, and a repeated or late one is harmless", async () => {
  const secret = "invented-webhook-secret";
  const { github, world, merged } = await onGitHub({
    settings: { poll_interval: 600 },
    env: { HYDRAFLOW_WEBHOOK_SECRET: secret },
  });
  const url = `${(await world.serve()).origin}/webhooks/github`;
  const { deliveries, send } = github.webhooks({ secret });
  for (const title of ["Add a file", "Not for the pipeline"]) await github.maintainer.file({ title });
  // A delivery is answered only once the first poll is over, which would else find the label by itself.
  expect(await send(deliveries[deliveries.length - 1], url)).toBe(202);
  await github.maintainer.label(1, "hydraflow-find");
  const labelled = deliveries[deliveries.length - 1];
  expect(await send({ ...labelled, body: `${labelled.body} ` }, url)).toBe(401);
  expect(world.calls).toEqual([]);

  await Promise.all([send(labelled, url), send(labelled, url)]);
  await eventually(() => expect(merged()).toBe(true));
  for (const late of deliveries.slice()) expect(await send(late, url)).toBeLessThan(300);
  expect(world.calls).toHaveLength(4);
});

test("a change whose webhook is lost is caught by the poll", async () => {
  const { github, world, file } = await onGitHub({
    script: { triage: { verdict: "park" } },
    env: { HYDRAFLOW_WEBHOOK_SECRET: "invented-webhook-secret" },
  });
  await world.serve();
  await eventually(() => expect(github.requests).toContainEqual(expect.objectContaining({ route: LIST_ISSUES })));
  await file();

  await eventually(() => expect(world.roles()).toEqual(["triage"]));
});

test("the issue commands work on a remote forge", async () => {
  const { world } = await onGitHub();
  expect(await world.json("issue", "new", "--title", "By command", "--label", "bug")).toEqual({ number: 1 });
  await world.json("issue", "comment", "1", "--body", "More.");
  await world.json("issue", "close", "1");

  expect(await world.json("issue", "show", "1")).toMatchObject({
    state: "closed",
    labels: ["bug", "hydraflow-find"],
    comments: [{ author: "pipeline", body: "More." }],
  });
});
