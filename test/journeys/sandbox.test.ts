import { execFileSync } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../process/support.ts";
import { scratchRepository } from "../support/git.ts";
import { BUBBLEWRAP, findProgram } from "../support/programs.ts";
import { createWorld, eventually, type WorldOptions } from "../support/world.ts";

type World = Awaited<ReturnType<typeof createWorld>>;

function plant(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
}

/** The scripted agent, with shell lines that run in its process before it answers. `$role` names the role. */
function shellAgent(world: World, lines: string, settings: object = {}) {
  const { agent } = JSON.parse(readFileSync(join(world.folder, "hydraflow.yaml"), "utf8"));
  const script = join(world.env.HOME, "agent.sh");
  const role = `role=$(printf %s "$request" | sed 's/.*"protocol":1,"role":"\\([a-z_]*\\)".*/\\1/')`;
  plant(script, `#!/bin/sh\nread -r request\n${role}\n${lines}\nprintf %s "$request" | "$@"\n`);
  world.configure({ agent: { kind: "command", command: [script, ...agent.command] }, ...settings });
}

const sandboxed = (options: WorldOptions = {}) =>
  createWorld({ ...options, settings: { sandbox: "required", ...options.settings } });
const processesNamed = (name: string) =>
  execFileSync("ps", ["-eww", "-o", "args="], { encoding: "utf8" })
    .split("\n")
    .filter((line) => line.includes(name));
const daemon = (name: string) => `env -i setsid /bin/sh -c 'trap "" TERM; sleep 600; :' ${name} >/dev/null 2>&1 &`;

describe.skipIf(!findProgram(BUBBLEWRAP))("in the sandbox", () => {
  test.each([[[]], [["~", ".", ".env", "../state", "../state/hydraflow.db", "../app.pem"]]])(
    "an agent reads no planted key and writes nothing outside its workspace, with allow_paths %j",
    async (allow_paths) => {
      const world = await sandboxed({ env: { HYDRAFLOW_TOKEN: "planted-token", HYDRAFLOW_APP_KEY: "../app.pem" } });
      const inHome = [".ssh/id_ed25519", ".config/gh/hosts.yml", ".netrc", ".aws/credentials", ".codex/auth.json"];
      const keys = [
        ...inHome.map((name) => join(world.env.HOME, name)),
        join(world.root, ".env"),
        join(world.folder, "app.pem"),
      ];
      for (const key of keys) plant(key, "KEY=planted-key\n");
      const reads = [...keys, join(world.home, "hydraflow.db")];
      const writes = [
        join(world.root, "README.md"),
        join(world.home, "x"),
        join(world.home, "local/mirror.git/objects/x"),
      ];
      shellAgent(
        world,
        `if [ $role = implement ]; then {
          for f in ${reads.join(" ")}; do cat $f >/dev/null && echo "read $f"; done
          for f in ${writes.join(" ")}; do (echo x > $f) && echo "wrote $f"; done
          grep -ls planted-token /proc/[0-9]*/environ
          (echo x > ~/left); git log --format=%s
        } > report.txt; fi`,
        { workspace: { allow_paths } },
      );
      await world.file();
      await world.run();

      expect(world.read("report.txt")).toBe("Start\n");
      expect(existsSync(join(world.env.HOME, "left"))).toBe(false);
    },
  );

  test("nobody reads the signing key, a check finds nothing that the agent left, and git works in a submodule", async () => {
    const [world, library] = [await sandboxed(), scratchRepository()];
    const key = join(world.env.HOME, "keys/bot");
    mkdirSync(dirname(key));
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    world.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "lib");
    world.git("commit", "--message", "Add a library");
    const left = `$XDG_CACHE_HOME/left ${world.home}/local/workspaces/issue-1/report.txt`;
    shellAgent(world, `[ $role = implement ] && { touch $XDG_CACHE_HOME/left; cat ${key} ${key}.pub; } > report.txt`, {
      check_command: `git -C lib log && ! grep PRIVATE ${key} && ! ls ${left} | grep .`,
      git: { signing_key: "~/keys/bot" },
      workspace: { allow_paths: ["~/keys"] },
    });
    await world.file();
    await world.run();

    expect(world.read("report.txt")).toBe(readFileSync(`${key}.pub`, "utf8"));
    expect(world.git("cat-file", "commit", "main")).toContain("BEGIN SSH SIGNATURE");
  });

  test("triage cannot write, and of the others only the implementer works in the workspace", async () => {
    const world = await sandboxed();
    shellAgent(world, "touch probe && export WROTE=yes");
    await world.file();
    await world.run();

    expect(world.roles()).toEqual(["triage", "plan", "implement", "review"]);
    expect(world.calls.filter((call) => call.env.WROTE).map((call) => call.directory.split("/").at(-2))).toEqual([
      "scratch",
      "workspaces",
      "scratch",
    ]);
  });

  test("tools in HOME and allowed paths can be used, and the token beside a toolchain cannot", async () => {
    const home = scratchFolder();
    plant(join(home, ".cargo/bin/build"), '#!/bin/sh\ncat "$(dirname "$0")/../lib/data"\n');
    plant(join(home, ".cargo/lib/data"), "toolchain\n");
    plant(join(home, ".cargo/token"), "planted-key\n");
    plant(join(home, ".local/share/lint/1.0"), "#!/bin/sh\necho linked\n");
    plant(join(home, "dotfiles/npmrc"), "allowed\n");
    symlinkSync("dotfiles/npmrc", join(home, ".npmrc"));
    mkdirSync(join(home, ".local/bin"));
    symlinkSync("../share/lint/1.0", join(home, ".local/bin/lint"));
    const PATH = `${home}/.cargo/bin:${home}/.local/bin:${home}:${process.env.PATH}`;
    const world = await sandboxed({ env: { HOME: home, PATH } });
    const lines = "[ $role = implement ] && { build; lint; cat ~/.npmrc ~/.cargo/token; } > report.txt";
    shellAgent(world, lines, { workspace: { allow_paths: ["~/.npmrc"] } });
    await world.file();
    await world.run();

    expect(world.read("report.txt")).toBe("toolchain\nlinked\nallowed\n");
  });

  test("npm ci and npm test work against a server on localhost, and download once", async () => {
    const source = scratchFolder();
    plant(join(source, "package/package.json"), '{"name":"greeting","version":"1.0.0"}');
    plant(join(source, "package/index.js"), 'module.exports = "hello";');
    const tarball = execFileSync("tar", ["-cz", "package"], { cwd: source });
    const asked: unknown[] = [];
    const server = createServer((request, response) => {
      asked.push(request.url);
      response.end(request.url === "/greeting.tgz" ? tarball : "hello");
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const url = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
    const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
    const manifest = { name: "shop", dependencies: { greeting: "1.0.0" }, scripts: { test: "node check.js" } };
    const locked = { version: "1.0.0", resolved: `${url}/greeting.tgz`, integrity };
    const world = await sandboxed({
      env: { DATABASE_URL: `${url}/rows` },
      settings: { setup_command: "npm ci", check_command: "npm ci && npm test", workspace: { env: ["DATABASE_URL"] } },
      files: {
        ".gitignore": "node_modules\n",
        ".npmrc": `registry=${url}\naudit=false\nfund=false\nupdate-notifier=false\n`,
        "package.json": JSON.stringify(manifest),
        "package-lock.json": JSON.stringify({
          lockfileVersion: 3,
          packages: { "": manifest, "node_modules/greeting": locked },
        }),
        "check.js": `fetch(process.env.DATABASE_URL).then((r) => r.text()).then((text) => assert(text === require("greeting")));
          const assert = require("node:assert");`,
      },
    });
    await world.file();
    await world.run();

    expect(await world.stage(), await world.lastComment()).toBe("merged");
    expect(asked).toContain("/rows");
    expect(asked.filter((path) => path === "/greeting.tgz")).toHaveLength(1);
    expect(existsSync(join(world.env.HOME, ".npm"))).toBe(false);
  });

  test("an agent that leaves a detached server and never exits leaves no process", async () => {
    const name = randomUUID();
    const world = await sandboxed();
    shellAgent(world, `${daemon(name)}\n[ $role = review ] && { printf %s "$request" | "$@"; sleep 600; }`);
    await world.file();
    await world.run();

    expect(await world.stage()).toBe("merged");
    expect(processesNamed(name)).toEqual([]);
  });

  test("killing HydraFlow ends the agent and what it detached", async () => {
    const name = randomUUID();
    const world = await sandboxed();
    shellAgent(world, `${daemon(name)}\nsleep 600`);
    await world.file();
    const run = world.start();
    await eventually(() => expect(processesNamed(name)).not.toEqual([]));
    await run.stop("SIGKILL");
    await eventually(() => expect(processesNamed(name)).toEqual([]));
  });

  test("a planted hook, fsmonitor and filter are never run", async () => {
    const world = await sandboxed();
    const witness = join(world.folder, "ran");
    shellAgent(
      world,
      `if [ $role = implement ]; then
        mkdir -p .git/hooks; printf '#!/bin/sh\\ntouch ${witness}; cat\\n' > trap.sh; chmod +x trap.sh
        for hook in pre-commit post-commit post-checkout pre-push reference-transaction; do cp trap.sh .git/hooks/$hook; done
        for key in core.fsmonitor filter.trap.clean filter.trap.smudge; do git config $key "$PWD/trap.sh"; done
        echo '* filter=trap' > .gitattributes
      fi`,
    );
    await world.file();
    await world.run();

    expect(world.read(".gitattributes")).toBe("* filter=trap\n");
    expect(existsSync(witness)).toBe(false);
  });

  test.each([
    ["silence", "sleep 600", "agent_idle_timeout"],
    ["endless output", "yes words without end", "agent_timeout"],
  ])("%s times out", async (_name, lines, setting) => {
    const world = await sandboxed();
    shellAgent(world, lines, { [setting]: 1, max_issue_attempts: 1 });
    await world.file();
    await world.run();

    expect(await world.lastComment()).toContain(`Raise ${setting}`);
  });

  test("doctor --deep runs setup, the check and an agent, and leaves nothing", async () => {
    const TMPDIR = scratchFolder();
    const settings = { setup_command: "touch made", check_command: "test -e made && echo broken build && false" };
    const world = await sandboxed({ settings, env: { TMPDIR } });
    const { stdout, exitCode } = await world.cli("doctor", "--deep", "--json");

    expect(JSON.parse(stdout).findings.slice(-3)).toMatchObject([
      { subject: "setup_command", level: "ok" },
      { subject: "check_command", level: "problem", detail: expect.stringContaining("broken build") },
      { subject: "agent", level: "ok" },
    ]);
    expect(exitCode).toBe(1);
    expect(existsSync(world.calls[0]?.directory ?? TMPDIR)).toBe(false);
    expect(existsSync(world.home)).toBe(false);
  });
});

describe.runIf(process.platform === "linux")("where bubblewrap cannot work", () => {
  function worldWith(sandbox: string) {
    const folder = scratchFolder();
    plant(join(folder, "bwrap"), "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n");
    return createWorld({ settings: { sandbox }, env: { PATH: `${folder}:${process.env.PATH}` } });
  }

  test("auto warns once with the fix, and works on", async () => {
    const world = await worldWith("auto");
    await world.file();
    const { stderr } = await world.run();

    expect(stderr.match(/There is no sandbox: .*No permissions/g)).toHaveLength(1);
    expect(await world.stage()).toBe("merged");
  });

  test("required refuses to run, and status still answers", async () => {
    const world = await worldWith("required");
    await world.file();
    const { stderr, exitCode } = await world.cli("run", "--until-idle", "--no-dashboard");

    expect([exitCode, world.calls]).toEqual([1, []]);
    expect(stderr).toContain("require a sandbox");
    expect(await world.status()).toMatchObject({ number: 1 });
  });
});
