import { execSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { gitEnvironment } from "../../src/forge/git-credentials.ts";
import { gitFailure } from "../../src/git/failures.ts";
import { git } from "../../src/git/git.ts";
import { assertLfsInstalled } from "../../src/git/lfs.ts";
import { Mirror } from "../../src/git/mirror.ts";
import { Remote } from "../../src/git/remote.ts";
import { listen } from "../http/support.ts";
import { failureOf, kindOf } from "../support/error-kind.ts";
import { scratchClone, scratchFolder } from "../support/git.ts";
import { startGitHub } from "../support/github/index.ts";
import { branchesFor, fixture } from "../workspace/fixture.ts";

function remoteAt(url: string, token: () => string) {
  const address = async () => ({ url, env: gitEnvironment(url, "x-access-token", token()) });
  return new Remote({ mirror: new Mirror(join(scratchFolder(), "mirror.git")), address }, "main", undefined);
}

async function overHttp() {
  const github = await startGitHub();
  const login = { token: github.token };
  const remote = remoteAt(`${new URL(github.apiUrl).origin}/acme/shop.git`, () => login.token);
  const { base } = await remote.fetch(branchesFor(1));
  const gitDir = await github.inspect("rev-parse", "--absolute-git-dir");
  return { github, login, remote, gitDir, push: () => remote.push(branchesFor(1), base, undefined) };
}

function commandIn(message: string) {
  return /`(.*)`/.exec(message)?.[1] ?? "false";
}

test("a push that a hook refuses lasts, and the hook's words follow the step", async () => {
  const { gitDir, push } = await overHttp();
  mkdirSync(join(gitDir, "hooks"), { recursive: true });
  writeFileSync(join(gitDir, "hooks/pre-receive"), "#!/bin/sh\necho Name a ticket.\nexit 1\n", { mode: 0o755 });

  expect(await failureOf(push())).toMatch(/^lasting: A hook on the server refuses the push\. .*Name a ticket/);
});

const BLOCKERS = ["hydraflow", "hydraflow/issue-1/x", "hydraflow/issue-1/it's$HOME"];

test.each(BLOCKERS)("a branch %s on the server is named, with a command that clears the way", async (name) => {
  const { github, gitDir, push } = await overHttp();
  for (const branch of [name, "hydraflow-old"]) await github.inspect("branch", branch, "main");
  const failure = await failureOf(push());
  expect(failure).toContain(`lasting: The branch "${name}" keeps git from creating hydraflow/issue-1.`);

  execSync(commandIn(failure), { cwd: scratchClone(gitDir).root, env: { PATH: process.env.PATH }, stdio: "pipe" });
  expect((await github.inspect("branch", "--list", "hydraflow-*")).trim().split("\n")).toHaveLength(2);
  expect(await push()).toBe(true);
});

test.each(BLOCKERS)("a branch %s on the local forge is named, with a command that clears the way", async (name) => {
  const { user, repository, start } = await fixture();
  user.git("branch", name);
  const push = () => repository.push(branchesFor(1), start, undefined);
  const failure = await failureOf(push());
  expect(failure).toContain(`lasting: The branch "${name}"`);

  execSync(commandIn(failure), { cwd: user.root, env: { PATH: process.env.PATH } });
  expect(await push()).toBe(true);
});

test("a push that meets a lock passes", async () => {
  const { gitDir, push } = await overHttp();
  mkdirSync(join(gitDir, "refs/heads/hydraflow"));
  writeFileSync(join(gitDir, "refs/heads/hydraflow/issue-1.lock"), "");

  expect(await failureOf(push())).toMatch(/^passing: .*lock/);
});

test("a token that is wrong, or may only read, lasts", async () => {
  const { github, login, remote, push } = await overHttp();
  login.token = github.tokenOf("outsider");
  expect(await failureOf(push())).toMatch(/^lasting: The server denies git access\. Give the account write access/);
  login.token = "invented";
  expect(await failureOf(push())).toMatch(/^lasting: The server did not accept git's login/);
  expect(await failureOf(remote.fetch(branchesFor(1)))).toMatch(/^lasting: .*HYDRAFLOW_TOKEN/);
});

test.each([
  [401, "lasting"],
  [403, "lasting"],
  [404, "passing"],
  [429, "passing"],
  [503, "passing"],
])("status %i from git's server is %s", async (status, kind) => {
  const origin = await listen((_request, response) => response.writeHead(status).end());
  const remote = remoteAt(`${origin}/acme/shop.git`, () => "invented");
  expect(await failureOf(remote.fetch(branchesFor(1)))).toMatch(new RegExp(`^${kind}:`));
});

test("a proxy's answer to git is not taken for a missing base, or for work that nobody has shared", async () => {
  const github = await startGitHub();
  const proxy = await listen((_request, response) => response.end('{"status":"maintenance"}'));
  let origin = proxy;
  const address = async () => ({
    url: `${origin}/acme/shop.git`,
    env: gitEnvironment(`${origin}/a/b`, "x", github.token),
  });
  const remote = new Remote({ mirror: new Mirror(join(scratchFolder(), "mirror.git")), address }, "main", undefined);
  const fetching = () => failureOf(remote.fetch(branchesFor(1)));
  expect(await fetching()).toMatch(/^passing: .*proxy/);
  origin = new URL(github.apiUrl).origin;
  expect([await fetching(), await failureOf(remote.sharedCommits.obtain(1))]).toEqual(["no error", "no error"]);
  origin = proxy;
  expect(await fetching()).toMatch(/^passing: .*proxy/);
  expect(await failureOf(remote.sharedCommits.obtain(1))).toMatch(/^passing/);
});

const rejected = (why: string) => `!\tabc:refs/heads/hydraflow/issue-1\t[remote rejected] (${why})`;

test.each([
  [
    rejected("refusing to allow a GitHub App to create or update workflow `ci.yml` without `workflows` permission"),
    /^lasting: .*Workflows: write/,
  ],
  [rejected("protected branch hook declined"), /^lasting: Branch protection/],
  [rejected("push declined due to repository rule violations"), /^lasting: A rule/],
  [rejected("blocked by policy"), /^lasting: The server refuses/],
  ["remote: This repository was archived so it is read-only.\nreturned error: 403", /^lasting: .*Unarchive/],
  ["fatal: write error: No space left on device", /^lasting: The disk is full/],
  [`remote: Gitea: Internal Server Error\n${rejected("pre-receive hook declined")}`, /^passing/],
  [rejected("Internal Server Error"), /^passing/],
  ["fatal: unable to access 'http://me:secret@host/': Failed to connect", /^passing: .*'http:\/\/host\/'/],
])("%j is told apart", (printed, expected) => {
  expect(kindOf(gitFailure("push", printed))).toMatch(expected);
});

test("a missing signing key, git-lfs or git lasts", async () => {
  const { open } = await fixture();
  expect(await failureOf(open({ git: { signing_key: "missing" } }).assertUsable())).toMatch(/^lasting: Could not sign/);
  vi.stubEnv("PATH", scratchFolder());
  expect(await failureOf(Promise.resolve().then(assertLfsInstalled))).toMatch(/^lasting: .*Install it/);
  expect(await failureOf(git(["version"]))).toMatch(/^lasting: Could not start git\. Install it/);
});
