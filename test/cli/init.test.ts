import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { execa, execaSync } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { detectForge, parseOrigin } from "../../src/app/setup/detect-forge.ts";
import { loadSettings } from "../../src/config/load.ts";
import { pathWith } from "../app/setup/support.ts";
import { BIN, scratchUser, seen } from "./support.ts";

function checkout(files: Record<string, string> = {}, origin?: string) {
  const user = scratchUser();
  const git = execaSync({ cwd: user.cwd, env: user.env, extendEnv: false });
  git`git init --quiet --initial-branch=1.10`;
  if (origin) git`git remote add origin ${origin}`;
  for (const [name, text] of Object.entries(files)) writeFileSync(join(user.cwd, name), text);
  const settings = async () => (await loadSettings({ root: user.cwd, env: {} })).settings;
  return { ...user, git, settings, file: join(user.cwd, "hydraflow.yaml") };
}

async function host(answer: RequestListener) {
  const requests: IncomingMessage[] = [];
  const server = createServer(answer).on("request", (request) => requests.push(request));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { address: `127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

test.each([
  ["https://user:secret@github.com/acme/shop.git", "https://github.com"],
  ["git@GitHub.com:acme/shop.git", "https://github.com"],
  ["git.example.com:acme/shop", "https://git.example.com"],
  ["ssh://git@git.example.com:2222/acme/shop.git", "https://git.example.com"],
  ["http://git.example.com:3000/code/acme/shop/", "http://git.example.com:3000/code"],
  ["https://github.com@git.example.com/acme/shop", "https://git.example.com"],
])("the origin %s is acme/shop at %s", (address, site) => {
  expect(parseOrigin(address)).toMatchObject({ site, repo: "acme/shop" });
});

test.each(["", "/srv/acme/shop.git", "../acme/shop", "file:///acme/shop", "https://github.com/acme"])(
  "the origin %j names no forge",
  (address) => expect(parseOrigin(address)).toBeUndefined(),
);

test.each([
  ["github", 401, { "x-github-enterprise-version": "3.15.0" }, "{}"],
  ["gitea", 403, {}, '{"message": "Only signed in user is allowed to call APIs."}'],
  ["local", 200, {}, "<html>Welcome</html>"],
  ["local", 401, {}, '{"message": "Unauthorized"}'],
])("a host is taken for %s when it answers %i %j %s", async (kind, status, headers, body) => {
  const { address } = await host((_, response) => response.writeHead(status, headers).end(body));
  expect((await detectForge(parseOrigin(`http://${address}/acme/shop`), {})).kind).toBe(kind);
});

test("a redirect to another host is not followed", async () => {
  const other = await host((_, response) => response.end('{"version": "1.25.0"}'));
  const { address } = await host((_, response) =>
    response.writeHead(302, { location: `http://${other.address}` }).end(),
  );
  expect(await detectForge(parseOrigin(`http://${address}/acme/shop`), {})).toEqual({ kind: "local" });
  expect(other.requests).toEqual([]);
});

const TESTED = '{"scripts": {"test": "vitest"}}';

test("init and doctor name the missing program and the skipped hook, and init signs off where asked", async () => {
  const { cli, settings } = checkout({
    "package.json": JSON.stringify({ scripts: { test: "jest --watch", "test:ci": "jest", check: "no-such-linter" } }),
    "CONTRIBUTING.md": "Every commit needs a Signed-off-by line.",
    ".pre-commit-config.yaml": "",
    "pnpm-lock.yaml": "",
  });
  const env = { PATH: pathWith("git") };
  const { stdout } = await cli(["init", "--yes"], { env });
  expect(stdout).toMatch(/Install pnpm.*\n.*hooks do not run.*pre-commit run --all-files/);
  expect(await settings()).toMatchObject({
    check_command: "pnpm run check && pnpm run test:ci",
    git: { sign_off: true },
  });
  expect(JSON.parse((await cli(["doctor", "--json"], { env })).stdout).findings).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ level: "problem", subject: "setup_command", detail: expect.stringContaining("pnpm") }),
      expect.objectContaining({ level: "warning", subject: "hooks" }),
    ]),
  );
});

test("on GitHub, --yes writes manual merges into the default branch, and recommends a bot account", async () => {
  const { cli, git, settings } = checkout({ "package.json": TESTED }, "git@github.com:acme/shop.git");
  git`git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/trunk`;
  expect(await cli(["init", "--yes"])).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("bot account") });
  expect(await settings()).toMatchObject({
    forge: { kind: "github", repo: "acme/shop" },
    base_branch: "trunk",
    check_command: "npm test",
    merge: "manual",
  });
});

test("a Gitea keeps its scheme, port and sub-path, and no credential is sent, written or shown", async () => {
  const { address, requests } = await host(({ url }, response) =>
    response.end(url === "/code/api/v1/version" ? '{"version": "1.25.0"}' : ""),
  );
  const { cli, settings, file } = checkout({}, `http://maintainer:hunter2@${address}/code/acme/shop.git`);
  const { stdout, stderr } = await cli(["init", "--yes"], { env: { HYDRAFLOW_TOKEN: "hunter2" } });
  expect((await settings()).forge).toEqual({
    kind: "gitea",
    repo: "acme/shop",
    api_url: `http://${address}/code/api/v1`,
  });
  expect(stdout + stderr + readFileSync(file, "utf8")).not.toContain("hunter2");
  expect(requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
});

test("a host that never answers leaves the local forge, and init says why", async () => {
  const { address } = await host(() => {});
  const { cli, settings } = checkout({}, `http://${address}/acme/shop.git`);
  expect((await cli(["init", "--yes"])).stdout).toContain("did not answer");
  expect(await settings()).toMatchObject({ forge: { kind: "local" }, base_branch: "1.10", merge: "auto" });
});

test("an existing file is neither replaced nor hidden", async () => {
  const { cli, file } = checkout({ "hydraflow.yaml": "merge: manual\n" });
  expect(await cli(["init"])).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("already exists") });
  expect(readFileSync(file, "utf8")).toBe("merge: manual\n");

  const misnamed = checkout({ "hydraflow.yml": "merge: manual\n" });
  expect(await misnamed.cli(["init", "--yes"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("Rename"),
  });
  expect(existsSync(misnamed.file)).toBe(false);
});

test("without a terminal, init asks for --yes and writes nothing", async () => {
  const { cli, file } = checkout();
  expect(await cli(["init"])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("--yes") });
  expect(existsSync(file)).toBe(false);
});

test("in a terminal, the answers are what is written", async () => {
  const { cwd, env, settings } = checkout();
  const terminal =
    "data:text/javascript,process.stdin.setRawMode = () => {}; process.stdin.isTTY = process.stdout.isTTY = true";
  const init = execa(process.execPath, ["--import", terminal, BIN, "init"], { cwd, env, extendEnv: false });
  onTestFinished(() => void init.kill());
  await seen(init.stdout, "It merges");
  init.stdin.write("\u001b[A\r");
  await seen(init.stdout, "dollars");
  init.stdin.end("$12.50\r");
  await init;
  expect(await settings()).toMatchObject({ merge: "manual", max_daily_cost_usd: 12.5 });
});
