import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { settingsSchema } from "../../src/domain/settings.ts";
import { type Machine, THIS_MACHINE } from "../../src/sandbox/machine.ts";
import { trySandbox } from "../../src/sandbox/open.ts";
import { scratchProject } from "../cli/support.ts";
import { scratchFolder } from "../process/support.ts";

const UID_MAP = "bwrap: setting up uid map: Permission denied";
const LOOPBACK = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted";
const NO_NAMESPACE = "bwrap: No permissions to create a new namespace";
const NO_SPACE = "bwrap: Creating new namespace failed: nesting depth or /proc/sys/user/max_*_namespaces exceeded";
const NO_PROC = "bwrap: Can't mount proc on /newroot/proc: Operation not permitted";
const APPARMOR = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const UBUNTU = { [APPARMOR]: "1" };
const DOCKER = { "/.dockerenv": "" };
const CODEX = { agent: { kind: "codex" } };
const CLOSED = { network: { allow: ["registry.example.invalid"] } };

function plant(folder: string, name: string, script = "") {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return folder;
}

interface Case {
  /** What the sandbox's program says as it fails. */
  says?: string;
  /** It fails only when given this. */
  given?: string;
  files?: Record<string, string>;
  settings?: object;
  platform?: NodeJS.Platform;
  PATH?: string;
}

function attempt({ says, given = "/bin/sh", files = {}, settings = {}, platform = "linux", PATH }: Case) {
  const root = scratchFolder();
  const machine: Machine = {
    platform,
    read: (path) => files[path],
    run: async ({ argv }) => {
      const fails = says !== undefined && argv.some((word) => word.includes(given));
      return { ending: { kind: "exited", code: fails ? 1 : 0 }, lines: fails ? [says] : [] };
    },
  };
  const env = { HOME: root, PATH: PATH ?? plant(root, "bwrap") };
  const paths = { checkout: { root, gitDir: root }, home: root, mirror: root };
  return trySandbox({ ...paths, env, settings: settingsSchema.parse(settings) }, machine);
}

/** Runs the commands of a fix with a `sudo` that only notes its arguments and what it is given. */
function paste(commands: string) {
  const folder = scratchFolder();
  plant(folder, "sudo", `echo "$*" >> "$0.log"; [ "$1" != tee ] || cat >> "$0.log"`);
  execFileSync("sh", ["-c", commands], { env: { PATH: `${folder}:${process.env.PATH}` } });
  return readFileSync(join(folder, "sudo.log"), "utf8").replace(/\s+/g, " ").trim();
}

const commandsOf = (fix = "") => fix.slice(fix.indexOf("\n"));

test.each<[string, Case, RegExp]>([
  ["AppArmor", { says: UID_MAP, files: UBUNTU }, /AppArmor profile:\n/],
  ["AppArmor, where its setting cannot be read", { says: UID_MAP }, /AppArmor profile:\n/],
  [
    "AppArmor on a container's host",
    { says: UID_MAP, files: { ...UBUNTU, ...DOCKER } },
    /profile, on this container's/,
  ],
  ["a container on Ubuntu", { says: NO_NAMESPACE, files: { ...UBUNTU, ...DOCKER } }, /seccomp=unconfined/],
  ["a container's /proc", { says: NO_PROC, files: DOCKER }, /systempaths=unconfined/],
  ["a limit of 0", { says: NO_SPACE, files: { ...UBUNTU, "/proc/sys/user/max_user_namespaces": "0" } }, /es=15000/],
  ["Debian's switch", { says: NO_NAMESPACE, files: { "/proc/sys/kernel/unprivileged_userns_clone": "0" } }, /clone=1/],
  ["something else", { says: UID_MAP, files: { [APPARMOR]: "0" } }, /^Allow user namespaces for \/.*bwrap,/],
  ["no bubblewrap", { PATH: "" }, /^Install bubblewrap, as with/],
  [
    "no bubblewrap on Ubuntu",
    { PATH: "", files: UBUNTU },
    /install bubblewrap &&\n.*profile bwrap \/usr\/bin\/bwrap\n/s,
  ],
  [
    "another sandbox on macOS",
    { platform: "darwin", says: "sandbox-exec: sandbox_apply: denied" },
    /outside any other/,
  ],
])("the fix fits the cause: %s", async (_name, machine, fix) => {
  const { sandbox, absence } = await attempt(machine);
  expect(sandbox.kind).toBe("none");
  expect(absence).toMatchObject({ kind: "risk", fix: expect.stringMatching(fix) });
});

test("AppArmor's commands name the real path, whatever is in it, and can be pasted as one line", async () => {
  const root = realpathSync(scratchFolder());
  symlinkSync(join(plant(join(root, "it's $(my) [tools]"), "bwrap"), "bwrap"), join(root, "bwrap"));
  const commands = commandsOf((await attempt({ says: UID_MAP, PATH: root })).absence?.fix);
  const file = "/etc/apparmor.d/hydraflow-bwrap";
  const profile = `profile hydraflow-bwrap "${root}/it's $(my) \\[tools\\]/bwrap" flags=(unconfined) { userns, }`;
  const done = `tee ${file} abi <abi/4.0>, ${profile} apparmor_parser -r ${file}`;
  expect([paste(commands), paste(commands.replaceAll("\n", " "))]).toEqual([done, done]);
});

test.each<[string, Case, RegExp]>([
  ["AppArmor", { says: LOOPBACK, given: "--unshare-net", files: UBUNTU }, /AppArmor profile/],
  ["a container", { says: LOOPBACK, given: "--unshare-net", files: DOCKER }, /^Allow network namespaces in it/],
  ["macOS", { says: "unbound variable", given: "mach-lookup", platform: "darwin" }, /version of macOS/],
  ["the settings", { settings: { ...CLOSED, sandbox: "off" } }, /sandbox: auto/],
])("with network.allow nothing may run where %s will not close the network", async (_name, machine, fix) => {
  expect((await attempt({ settings: CLOSED, ...machine })).absence).toEqual({
    kind: "refusal",
    detail: expect.stringContaining("network.allow is set, and there is no sandbox to enforce it"),
    fix: expect.stringMatching(fix),
  });
  expect((await attempt({ ...machine, settings: {} })).absence).toBeUndefined();
});

test.each<[string, Case, string]>([
  ["AppArmor", { says: UID_MAP, settings: CODEX }, "breaks-codex"],
  ["AppArmor, for a fallback", { says: UID_MAP, settings: { agent: { fallback: CODEX.agent } } }, "breaks-codex"],
  ["AppArmor, with the sandbox off", { says: UID_MAP, settings: { ...CODEX, sandbox: "off" } }, "breaks-codex"],
  ["nothing, with the sandbox off", { settings: { ...CODEX, sandbox: "off" } }, "chosen"],
  ["no bubblewrap, of which Codex has a copy", { PATH: "", settings: CODEX }, "risk"],
])("Codex is named only where its own sandbox fails too: %s", async (_name, machine, kind) => {
  const { absence } = await attempt(machine);
  expect(absence?.kind).toBe(kind);
  expect(absence?.detail.includes("Codex's own sandbox fails")).toBe(kind === "breaks-codex");
});

test.runIf(process.platform === "linux")(
  "on Ubuntu 24.04, doctor and run print commands that can be pasted",
  async () => {
    const { root, cwd, env, cli } = scratchProject();
    const bin = plant(
      plant(join(root, "a-folder-with-a-long-name/bin"), "codex"),
      "bwrap",
      `echo '${UID_MAP}' >&2; exit 1`,
    );
    const options = { env: { PATH: `${bin}:${env.PATH}` } };
    const run = () => cli(["run", "--until-idle", "--no-dashboard"], options);
    writeFileSync(join(cwd, "hydraflow.yaml"), JSON.stringify(CODEX));
    const [doctor, warned] = [await cli(["doctor"], { ...options, terminal: true }), await run()];
    writeFileSync(join(cwd, "hydraflow.yaml"), JSON.stringify({ ...CODEX, ...CLOSED }));
    const refused = await run();

    expect([doctor, warned, refused].map(({ exitCode }) => exitCode)).toEqual([1, 0, 1]);
    for (const text of [doctor.stdout, warned.stderr, refused.stderr]) {
      expect(text.replace(/\s+/g, " ")).toContain("Codex's own sandbox fails for the same cause");
      // A machine that says that AppArmor restricts nothing is believed.
      if (THIS_MACHINE.read(APPARMOR) === "0") continue;
      expect(paste(/printf .*?apparmor_parser[^\n]*/s.exec(text)?.[0] ?? "")).toContain(
        `${bin}/bwrap flags=(unconfined)`,
      );
    }
  },
);
