import { chmodSync, existsSync, mkdirSync, readdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { claudeLogin } from "../../src/agents/claude/login.ts";
import type { Confinement } from "../../src/sandbox/sandbox.ts";
import { createSeatbelt } from "../../src/sandbox/seatbelt.ts";
import { profileFor } from "../../src/sandbox/seatbelt-profile.ts";
import { scratchFolder } from "../process/support.ts";
import { decisionsOf } from "./seatbelt-reader.ts";

const KEYCHAIN = "Library/Keychains/login.keychain-db";
const FILES = [
  ...[".gitconfig", ".config/git/config", ".ssh/id", ".rustup/settings.toml", "dotfiles/npmrc", KEYCHAIN],
  ...["state/workspaces/1/README.md", "state/workspaces/2/README.md", "state/hydraflow.db", "repo/.env", "db/socket"],
];

/** A Mac's folders, under a name that the profile must escape. */
function mac(allowed = [".npmrc", "db"]) {
  const root = join(realpathSync(scratchFolder()), 'a "b" (c)+\\');
  const [home, temp, cache] = [join(root, "Users/me"), join(root, "folders/T"), join(root, "folders/C")];
  const at = (path: string) => join(home, path);
  for (const file of [...FILES.map(at), join(temp, "notes.txt")]) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, "");
  }
  symlinkSync("dotfiles/npmrc", at(".npmrc"));
  const env = { PATH: "/usr/bin:/bin", HOME: home };
  const paths = { env, home, checkout: at("repo"), state: at("state"), cache: at("state/cache"), objects: [] };
  const sandbox = createSeatbelt({ ...paths, alwaysHidden: [], allowed: allowed.map(at) }, { temp, cache });
  const launch = { argv: ["sh"], env, directory: at("state/workspaces/1") };

  async function confine(more: Partial<Confinement> = {}) {
    const confined = await sandbox.confine({ ...launch, writable: true, ...more });
    onTestFinished(confined.release);
    const decide = decisionsOf(confined.argv[2] ?? "");
    const variable = (name: string) => confined.env[name] ?? `${name} is unset`;
    const mayWrite = (path: string) => decide("file-write-create", path) === "allowed";
    return { ...confined, decide, variable, mayWrite, read: (path: string) => decide("file-read-data", path) };
  }
  return {
    at,
    temp,
    cache,
    env,
    sandbox,
    launch,
    confine,
    login: claudeLogin({ env, credentials: {}, settings: {}, saved: [], settingsFile: "" }),
  };
}

test("hidden files are said not to exist, since git stops at any other error", async () => {
  const { at, confine } = mac();
  const { decide } = await confine();
  const hidden = [".gitconfig", ".config/git/config", ".ssh/id", "state/hydraflow.db", "repo/.env", KEYCHAIN];
  for (const path of [...hidden, "state/workspaces/2/README.md"]) {
    for (const operation of ["file-read-data", "file-read-metadata", "file-test-existence"]) {
      expect(decide(operation, at(path)), `${operation} ${path}`).toBe("ENOENT");
    }
  }
});

test("the workspace's parents can be listed, and the way to each open path can be followed", async () => {
  const { at, confine } = mac();
  const { read, decide, mayWrite } = await confine();
  for (const folder of ["state/workspaces", "state", ".", ".."].map(at)) {
    expect([read(folder), mayWrite(join(folder, "new"))], folder).toEqual(["allowed", false]);
  }
  for (const path of [".npmrc", "dotfiles"]) expect(decide("file-read-metadata", at(path))).toBe("allowed");
  expect([read(at("dotfiles/npmrc")), read(at("dotfiles"))]).toEqual(["allowed", "ENOENT"]);
});

test("only a role that may write can write the workspace", async () => {
  const { at, confine } = mac();
  const file = at("state/workspaces/1/new");
  expect([(await confine()).mayWrite(file), (await confine({ writable: false })).mayWrite(file)]).toEqual([
    true,
    false,
  ]);
});

test("every folder that tools are pointed at can be written", async () => {
  const { variable, mayWrite } = await mac().confine();
  const names = ["HOME", "TMPDIR", "CLAUDE_CODE_TMPDIR", "TMPPREFIX", "GOCACHE", "GOMODCACHE", "xcrun_db"];
  const ofJava = [...variable("JAVA_TOOL_OPTIONS").matchAll(/-D(?:java\.io\.tmpdir|user\.home)=(\S+)/g)];
  expect(ofJava).toHaveLength(2);
  for (const folder of [
    ...names.map(variable),
    variable("CLANG_MODULE_CACHE_PATH"),
    ...ofJava.map(([, path]) => path),
  ]) {
    expect(mayWrite(`${folder}/file`), folder).toBe(true);
  }
  // A socket's path may have 104 bytes.
  expect(variable("TMPDIR").length).toBeLessThan(40);
});

test("HOME is a scratch folder with what the policy opens, and goes without touching any of it", async () => {
  const { at, confine } = mac();
  const { variable, release } = await confine();
  const inHome = (path: string) => join(variable("HOME"), path);
  expect([".rustup", ".npmrc", "Library/Caches"].map((path) => realpathSync(inHome(path)))).toEqual(
    [".rustup", "dotfiles/npmrc", "state/cache/agents"].map(at),
  );
  expect([".gitconfig", ".ssh", KEYCHAIN].filter((path) => existsSync(inHome(path)))).toEqual([]);

  mkdirSync(inHome("go/read-only/inner"), { recursive: true });
  chmodSync(inHome("go/read-only"), 0o555);
  await release();
  expect(existsSync(variable("HOME"))).toBe(false);
  expect(readdirSync(at(".rustup"))).toEqual(["settings.toml"]);
});

test("where all of HOME is allowed it stays HOME, without its credentials", async () => {
  const { at, confine } = mac(["."]);
  const { variable, read } = await confine();
  expect(variable("HOME")).toBe(at("."));
  expect([".gitconfig", ".ssh/id", KEYCHAIN].map(at).map(read)).toEqual(["allowed", "ENOENT", "ENOENT"]);
});

test("mktemp and the Security framework can write the user's folders, and the rest of those stays closed", async () => {
  const { temp, cache, confine } = mac();
  const { mayWrite, read } = await confine();
  const open = ["tmp.3weETi2UK3", "tmp.3weETi2UK3/a/b", "build-XXXXXX.p9ZBhkfRTz", "a.XXXX.p9ZBhkfR"];
  const closed = ["xcrun_db", "notes.txt", "com.apple.Terminal/a", "hydraflow-run-a1b2c3/socket", "jest_dx/a"];
  expect([...open, ...closed].filter((name) => mayWrite(join(temp, name)))).toEqual(open);
  expect(read(join(temp, "notes.txt"))).toBe("ENOENT");
  expect(["mds/mds.lock", "clang/ModuleCache/a"].map((name) => mayWrite(join(cache, name)))).toEqual([true, false]);
});

test("in /tmp only Claude Code's note and bash's here-documents can be made", () => {
  const rules = [{ path: "/private/tmp", access: "blank" } as const];
  const decide = decisionsOf(
    profileFor({ rules, links: [] }, { closed: false, temp: "/T", listed: [], creatable: [] }),
  );
  const names = ["claude-2f5a-cwd", "sh-thd-1700000000", "claude-501/tasks", "other"];
  const made = names.filter((name) => decide("file-write-create", `/private/tmp/${name}`) === "allowed");
  expect(made).toEqual(names.slice(0, 2));
});

test("a state folder that mktemp made stays hidden, and cannot be moved into view", () => {
  const rules = [
    { path: "/T", access: "blank" } as const,
    { path: "/T/tmp.3weETi2UK3/state", access: "hidden" } as const,
  ];
  const decide = decisionsOf(
    profileFor({ rules, links: [] }, { closed: false, temp: "/T", listed: [], creatable: [] }),
  );
  expect(decide("file-read-data", "/T/tmp.3weETi2UK3/state/hydraflow.db")).toBe("ENOENT");
  expect(decide("file-write-unlink", "/T/tmp.3weETi2UK3")).toBe("EPERM");
});

test("an agent can renew a login in the keychain, and can neither edit nor move its settings", async () => {
  const { at, confine, login } = mac();
  const { mayWrite, decide, variable } = await confine({ login });
  const renewed = [KEYCHAIN, `${KEYCHAIN}.sb-1a2b-c3d4`, ".claude.lock", ".claude/.credentials.json"];
  const paths = [...renewed, ".claude/settings.json", ".claude/hooks/start", ".claude.json"];
  expect(paths.filter((path) => mayWrite(at(path)))).toEqual(renewed);
  // The keychain is found by way of HOME.
  expect(realpathSync(join(variable("HOME"), KEYCHAIN))).toBe(at(KEYCHAIN));
  expect([".claude", "state/workspaces/1", ".claude/old"].map((path) => decide("file-write-unlink", at(path)))).toEqual(
    ["EPERM", "EPERM", "allowed"],
  );
});

test.each([
  ["ANTHROPIC_API_KEY", "invented", "ENOENT"],
  ["CLAUDE_CODE_OAUTH_TOKEN", "invented", "ENOENT"],
  ["CLAUDE_CODE_USE_FOUNDRY", "1", "ENOENT"],
  ["CLAUDE_CODE_USE_BEDROCK", "0", "allowed"],
  ["ANTHROPIC_API_KEY", "", "allowed"],
])("only an agent on a stored login gets the keychain: %s=%s", async (name, value, decision) => {
  const { at, confine, login, env } = mac();
  expect((await confine({ login, env: { ...env, [name]: value } })).read(at(KEYCHAIN))).toBe(decision);
});

test("with an open network, no program outside can be started or signalled", async () => {
  const { decide } = await mac().confine();
  expect(decide("network-outbound", "192.0.2.1:443")).toBe("allowed");
  expect(decide("network-outbound", "/private/var/run/mDNSResponder")).toBe("allowed");
  for (const operation of ["lsopen", "appleevent-send", "job-creation", "signal"])
    expect(decide(operation)).toBe("EPERM");
  expect(decide("signal", "same-sandbox")).toBe("allowed");
});

test.each(["confine", "confineNetwork"] as const)(
  "%s leaves a closed network only loopback and TLS",
  async (method) => {
    const { at, sandbox, launch, env } = mac();
    const withProxy = { ...env, JAVA_TOOL_OPTIONS: "-Dhttp.proxyPort=1" };
    const confined = await sandbox[method]({ ...launch, env: withProxy, writable: true, loopbackOnly: [] });
    onTestFinished(confined.release);
    const decide = decisionsOf(confined.argv[2] ?? "");
    const allowed = (operation: string, targets: string[]) =>
      targets.filter((each) => decide(operation, each) === "allowed");

    const local = ["127.0.0.1:3000", "[::1]:3000", at("db/socket"), at("state/workspaces/1/socket")];
    expect(allowed("network-outbound", [...local, "192.0.2.1:53", "/private/var/run/mDNSResponder"])).toEqual(local);
    const services = ["trustd.agent", "SecurityServer", "dnssd.service", "nsurlsessiond", "coreservices.appleevents"];
    const names = services.map((name) => `com.apple.${name}`);
    expect(allowed("mach-lookup", names)).toEqual(names.slice(0, 2));
    expect(["network-bind", "lsopen", "appleevent-send"].map((name) => decide(name))).toEqual([
      "allowed",
      "EPERM",
      "EPERM",
    ]);
    expect(confined.env.JAVA_TOOL_OPTIONS).toMatch(/^-Dhttp\.proxyPort=1 .*-Djava\.net\.preferIPv4Stack=true$/);
    expect(decide("network-outbound", at(".ssh/agent"))).toBe(method === "confine" ? "EPERM" : "allowed");
  },
);
