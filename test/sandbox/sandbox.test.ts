import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { runProcess } from "../../src/process/run.ts";
import { createBubblewrap } from "../../src/sandbox/bubblewrap.ts";
import { scratchFolder } from "../process/support.ts";
import { BUBBLEWRAP, findProgram } from "../support/programs.ts";

function machine() {
  const home = scratchFolder();
  const at = (path: string) => join(home, path);
  const directory = at("state/workspace");
  for (const folder of [directory, at(".agent"), at("database")]) mkdirSync(folder, { recursive: true });
  const env = { PATH: process.env.PATH, HOME: home };
  const sandbox = createBubblewrap(findProgram(BUBBLEWRAP) ?? "", {
    ...{
      env,
      home,
      checkout: at("repo"),
      state: at("state"),
      objects: [at("state/objects")],
      cache: at("state/cache"),
    },
    ...{ alwaysHidden: [], allowed: [at("database")] },
  });
  const login = {
    writable: [at(".agent")],
    readOnly: ["settings.json", "hooks", "linked.md"].map((name) => at(`.agent/${name}`)),
  };

  async function run(argv: string[]) {
    const confined = await sandbox.confine({ argv, env, directory, writable: true, login });
    const stopper = new AbortController();
    const lines: string[] = [];
    const onLine = (_stream: string, line: string) => (line === "stop me" ? stopper.abort() : lines.push(line));
    const ending = await runProcess({ ...confined, directory, signal: stopper.signal, timeoutMs: 60_000, onLine });
    await confined.release();
    return { ending, lines };
  }
  return { at, run, read: (path: string) => readFileSync(at(path), "utf8") };
}

describe.skipIf(!findProgram(BUBBLEWRAP))("bubblewrap", () => {
  test("an agent can renew its login, and can leave no setting or hook there", async () => {
    const { at, run, read } = machine();
    writeFileSync(at("notes.md"), "mine");
    symlinkSync(at("notes.md"), at(".agent/linked.md"));
    const writes = "for f in token settings.json hooks/start linked.md; do echo new > $f; done";
    await run(["bash", "-c", `cd ~/.agent; ${writes}; rm -r settings.json hooks linked.md; ${writes}`]);

    expect(["token", "settings.json", "linked.md"].map((name) => read(`.agent/${name}`))).toEqual([
      "new\n",
      "{}\n",
      "mine",
    ]);
    expect(existsSync(at(".agent/hooks/start"))).toBe(false);
  });

  test("a link among the settings leads to a setting of that name, and to no other file", async () => {
    const { at, run } = machine();
    writeFileSync(at("settings.json"), "setting");
    writeFileSync(at("key"), "planted-key");
    symlinkSync(at("settings.json"), at(".agent/settings.json"));
    symlinkSync(at("key"), at(".agent/linked.md"));
    const { lines } = await run(["sh", "-c", "cat ~/.agent/settings.json ~/.agent/linked.md 2>/dev/null"]);
    expect(lines).toEqual(["setting"]);
  });

  test("a missing program could not be started, and one that fails has exited", async () => {
    const { run } = machine();
    const reason = "no-such-agent was not found in the sandbox";
    expect((await run(["no-such-agent"])).ending).toEqual({ kind: "unstartable", reason });
    expect((await run(["sh", "-c", "echo no >&2; exit 1"])).ending).toEqual({ kind: "exited", code: 1 });
  });

  test("a stopped program has time to end gracefully", async () => {
    const script = "trap 'sleep 0.2; echo saved; exit' TERM; echo stop me; while :; do sleep 0.05; done";
    const { ending, lines } = await machine().run(["sh", "-c", script]);
    expect(ending).toEqual({ kind: "stopped" });
    expect(lines).toContain("saved");
  });

  test("a socket answers in a folder that is let in, and not elsewhere in HOME", async () => {
    const { at, run } = machine();
    const ask = async (path: string) => {
      const server = createServer((socket) => socket.end("answered"));
      await once(server.listen(at(path)), "listening");
      onTestFinished(() => void server.close());
      const client = "net.connect(process.argv[1]).on('error', (e) => console.log(e.code)).pipe(process.stdout)";
      return (await run([process.execPath, "-e", client, at(path)])).lines;
    };
    expect([await ask("database/socket"), await ask("keys.socket")]).toEqual([["answered"], ["ENOENT"]]);
  });
});
