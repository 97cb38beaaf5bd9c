import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { scratchFolder } from "../../support/git.ts";
import type { Permissions } from "../../support/github/accounts.ts";
import { asApp, connect, gitHubFixture } from "./fixture.ts";

type GitHub = Awaited<ReturnType<typeof gitHubFixture>>["github"];

const WRITES: Permissions = { contents: "write", issues: "write", pull_requests: "write" };
const ENOUGH: Permissions = { ...WRITES, statuses: "read", actions: "read" };

/** What `doctor` finds at that level, a line for each. */
async function findings(github: GitHub, env: Record<string, string>, wanted = "problem") {
  const found = await connect(github, env).server.diagnose(undefined);
  return found.flatMap(({ level, subject, detail, fix }) => (level === wanted ? [`${subject}: ${detail} ${fix}`] : []));
}

const KINDS: Record<string, (github: GitHub, permissions: Permissions) => Record<string, string>> = {
  "a fine-grained token": (github, permissions) => ({ GH_TOKEN: github.createToken("pipeline", permissions) }),
  "the Actions token": (github, permissions) => ({ GITHUB_TOKEN: github.createActionsToken(permissions) }),
  "an installation's token": (github, permissions) => ({ HYDRAFLOW_TOKEN: github.createAppToken(permissions) }),
  "an App": (github, permissions) => {
    github.app.permissions = permissions;
    return asApp(github);
  },
};

describe.each(Object.entries(KINDS))("%s", (_kind, envOf) => {
  it("has each permission that it lacks named, and the look changes nothing", async () => {
    const { github } = await gitHubFixture();
    const problems = (permissions: Permissions) => findings(github, envOf(github, permissions));
    expect(await problems(ENOUGH)).toEqual([]);
    expect(await problems({ ...ENOUGH, contents: "read", issues: "read", pull_requests: "read" })).toEqual([
      expect.stringMatching(/contents: write/i),
      expect.stringMatching(/issues: write/i),
      expect.stringMatching(/pull.requests: write/i),
    ]);
    expect(await problems(WRITES)).toEqual([
      expect.stringMatching(/statuses: read/i),
      expect.stringMatching(/actions: (read|write)/i),
    ]);
    const done = github.requests.filter(({ write, status, route }) => write && status < 400 && !/tokens/.test(route));
    expect(done).toEqual([]);
  });

  it("is told what it costs to lack Checks and Workflows", async () => {
    const { github } = await gitHubFixture();
    const warnings = (await findings(github, envOf(github, ENOUGH), "warning")).join("\n");
    expect(warnings).toMatch(/^Checks permission: .*other Apps/m);
    expect(warnings).toMatch(/^Workflows permission: .*base changes/m);
  });
});

it("an App with Checks and no Actions works, and is told what that costs", async () => {
  const { github } = await gitHubFixture();
  github.app.permissions = { ...WRITES, statuses: "read", checks: "read", workflows: "write" };
  expect(await findings(github, asApp(github))).toEqual([]);
  expect(await findings(github, asApp(github), "warning")).toEqual([expect.stringMatching(/^Actions permission/)]);
});

it("a classic token needs `repo`, or `public_repo` where the repository is public, and an account that may write", async () => {
  const { github } = await gitHubFixture();
  const problems = (login: string, ...scopes: string[]) =>
    findings(github, { GH_TOKEN: github.createClassicToken(login, scopes) });
  const lacksRepo = [expect.stringContaining("scope `repo`")];
  expect(await problems("pipeline")).toEqual(lacksRepo);
  expect(await problems("pipeline", "public_repo")).toEqual([]);
  expect(await problems("outsider", "repo")).toEqual([expect.stringContaining("Write role")]);
  github.state.options.private = true;
  expect(await problems("pipeline", "public_repo")).toEqual([...lacksRepo, expect.stringContaining("404")]);
  expect(await problems("pipeline", "repo")).toEqual([]);
});

it("one 404 does not refuse a `public_repo` token", async () => {
  const { github } = await gitHubFixture();
  const { server } = connect(github, { GH_TOKEN: github.createClassicToken("pipeline", ["public_repo"]) });
  github.fail(/GET \/repos\/acme\/shop$/, { status: 404, headers: { "x-oauth-scopes": "public_repo" } });
  for await (const { level } of server.checkAccess()) expect(level).not.toBe("problem");
  expect(github.requests.filter(({ status }) => status === 404)).toHaveLength(1);
});

it("an odd answer about one permission hides no lack of another", async () => {
  const { github } = await gitHubFixture();
  github.fail(/POST .*\/git\/refs/, { status: 400 });
  const env = { GH_TOKEN: github.createToken("pipeline", { ...ENOUGH, pull_requests: "read" }) };
  expect(await findings(github, env)).toEqual([
    expect.stringMatching(/^Pull requests/),
    expect.stringContaining("400"),
  ]);
});

it("a fine-grained token of an account that only reads is told of the role", async () => {
  const { github } = await gitHubFixture();
  expect((await findings(github, { GH_TOKEN: github.createToken("outsider", ENOUGH) })).join()).toContain("Write role");
});

it("an installation's token acts as its App, and is said not to last", async () => {
  const { github } = await gitHubFixture();
  const env = { HYDRAFLOW_TOKEN: github.createAppToken() };
  const { forge } = connect(github, env);
  expect([await forge.self(), await forge.canWrite(github.app.login)]).toEqual([github.app.login, true]);
  expect((await findings(github, env, "warning")).join()).toMatch(/within an hour.*HYDRAFLOW_APP_ID/);
});

it("the Actions token is told where its use ends, with the App as the way out", async () => {
  const { github } = await gitHubFixture();
  const env = { GITHUB_TOKEN: github.createActionsToken() };
  github.setRuleset({ checks: ["test"] });
  expect(await findings(github, env)).toEqual([]);
  const warnings = await findings(github, env, "warning");
  for (const limit of [
    /start no workflows/,
    /requires .*test/,
    /cannot .*workflow/,
    /Allow GitHub Actions to create/,
  ]) {
    expect(
      warnings.find((line) => limit.test(line)),
      String(limit),
    ).toContain("HYDRAFLOW_APP_ID");
  }
  // Any workflow can write under that name.
  expect(await connect(github, env).forge.canWrite("github-actions[bot]")).toBe(false);
});

it("the setting that keeps Actions from opening pull requests is named, also if it is only met later", async () => {
  const { github, forge, push } = await gitHubFixture((github) => ({ GITHUB_TOKEN: github.createActionsToken() }));
  github.actions.mayOpenPullRequests = false;
  const setting = "Allow GitHub Actions to create and approve pull requests";
  expect(await findings(github, { GITHUB_TOKEN: github.createActionsToken() })).toEqual([
    expect.stringContaining(setting),
  ]);
  await push("topic", { "a.txt": "a\n" });
  await expect(forge.ensurePullRequest({ base: "main", head: "topic" }, { title: "A", body: "" })).rejects.toThrow(
    setting,
  );
});

describe("gh's login", () => {
  async function loggedIn() {
    const { github } = await gitHubFixture();
    const env = { PATH: scratchFolder() };
    let token = "";
    function logIn(login = "pipeline") {
      github.revokeToken(token);
      token = github.createGhLogin(login);
      writeFileSync(join(env.PATH, "gh"), `#!/bin/sh\necho ${token}\n`, { mode: 0o755 });
      return token;
    }
    logIn();
    return { github, env, logIn, ...connect(github, env) };
  }

  it("is read again once GitHub rejects it, for the API and for git", async () => {
    const { forge, server, logIn } = await loggedIn();
    expect(await forge.self()).toBe("pipeline");
    logIn();
    expect(await forge.listIssues(0)).toEqual([]);
    const token = logIn("maintainer");
    expect(JSON.stringify(await server.gitAddress())).toContain(btoa(`x-access-token:${token}`));
    expect(server.secrets()).toContain(token);
    expect(await forge.self()).toBe("maintainer");
  });

  it("is told how to get the scope `workflow`", async () => {
    const { github, env } = await loggedIn();
    expect(await findings(github, env, "warning")).toEqual([expect.stringContaining("gh auth refresh -s workflow")]);
  });
});
