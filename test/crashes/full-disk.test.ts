import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { createWorld, eventually } from "../support/world.ts";
import { BIN } from "./site.ts";

/** A 4 MB tmpfs on `folder`, in a mount namespace of its own. Where that is not allowed, a limit on file size. */
async function smallDisk(folder: string) {
  mkdirSync(folder);
  const mount = 'mount -t tmpfs -o size=4m tmpfs "$0" && echo mounted && exec cat';
  const holder = execa("unshare", ["-Urm", "sh", "-c", mount, folder], { reject: false });
  onTestFinished(() => void holder.kill());
  const mounted = await Promise.race([once(holder.stdout, "data").then(() => true), holder.then(() => false)]);
  if (!mounted) {
    const fill = async (pid?: number) => void (await execa("prlimit", [`--pid=${pid}`, "--fsize=1"]));
    return { enter: () => [], fill, free() {} };
  }
  const filler = `/proc/${holder.pid}/root${join(folder, "filler")}`;
  return {
    enter: (cwd: string) => [
      "nsenter",
      `--target=${holder.pid}`,
      "-U",
      "-m",
      "--preserve-credentials",
      "env",
      "-C",
      cwd,
    ],
    fill: async () => expect(() => writeFileSync(filler, Buffer.alloc(8 << 20))).toThrow("ENOSPC"),
    free: () => rmSync(filler),
  };
}

test.skipIf(process.platform !== "linux")("a full disk gives a clear error, and loses nothing journalled", async () => {
  const world = await createWorld({ settings: { max_issue_attempts: 1 } });
  const disk = await smallDisk(world.home);
  const cli = (...args: string[]) => {
    const config = ["--config", join(world.folder, "hydraflow.yaml")];
    const [program = "", ...rest] = [...disk.enter(world.root), process.execPath, BIN, ...args, ...config];
    return execa(program, rest, { cwd: world.root, env: world.env, extendEnv: false, reject: false });
  };
  // The scripted agent is outside the namespace, so a shell in front of it makes the edit.
  const implement = {
    kind: "command",
    command: ["sh", "-c", 'echo done > new.txt; exec "$@"', "sh", ...world.agent.command],
  };
  world.configure({ roles: { implement } });
  world.script.implement = [() => disk.fill(running.pid).then(() => undefined), () => undefined];
  await cli("issue", "new", "--title", "Add a file");

  const running = cli("run", "--no-dashboard");
  onTestFinished(() => void running.kill("SIGKILL"));
  let log = "";
  running.stderr.on("data", (chunk) => {
    log += chunk;
  });
  await eventually(() => expect(log).toMatch(/#1: .*(The disk is full|Check that the disk is not full)/));
  running.kill("SIGINT");
  expect((await running).stderr).not.toMatch(/^\s+at /m);

  disk.free();
  expect((await cli("run", "--until-idle")).exitCode).toBe(0);
  expect(world.read("new.txt")).toBe("done\n");
  expect(world.roles()).toEqual(["triage", "plan", "implement", "implement", "review"]);
});
