import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa, execaSync } from "execa";
import { onTestFinished } from "vitest";
import { runCommand } from "../support/in-process/command.ts";
import { SHORT_LIVED } from "../support/programs.ts";

export const BIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** Makes Node take its pipes for a terminal of 60 columns and 16 rows. */
const AS_TERMINAL =
  "data:text/javascript,for (const s of [process.stdout, process.stderr]) Object.assign(s, {isTTY: true, columns: 60, rows: 16})";

interface Options {
  cwd?: string;
  input?: string | Buffer;
  env?: Record<string, string>;
  terminal?: boolean;
}

/** A user with a folder, a home and no git identity. */
export function scratchUser() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "hydraflow-cli-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
  const [cwd, home, temp] = [join(root, "work"), join(root, "home"), join(root, "tmp")];
  for (const folder of [cwd, home, temp]) mkdirSync(folder);
  const env = { PATH: process.env.PATH ?? "", HOME: home, TMPDIR: temp };

  const cli = (args: string[], options: Options = {}) => {
    const child = execa(
      process.execPath,
      [...SHORT_LIVED, ...(options.terminal ? ["--import", AS_TERMINAL] : []), BIN, ...args],
      {
        cwd: options.cwd ?? cwd,
        env: { ...env, ...options.env },
        extendEnv: false,
        input: options.input ?? "",
        reject: false,
        stripFinalNewline: false,
      },
    );
    onTestFinished(async () => {
      child.kill();
      await child;
    });
    return child;
  };
  /** What a short command prints. It runs in this process, and must succeed. */
  const text = (args: string[], options: Options = {}) =>
    runCommand(args, { cwd, ...options, env: { ...env, ...options.env } });
  const json = async (args: string[], options?: Options) => JSON.parse(await text([...args, "--json"], options));
  return { root, cwd, home, temp, env, cli, text, json };
}

/** A user in a git checkout whose agent is the given Node script. */
export function scratchProject(agent = "process.exit(1)") {
  const user = scratchUser();
  const script = join(user.root, "agent.mjs");
  writeFileSync(script, agent);
  const settings = { agent: { kind: "command", command: [process.execPath, script] } };
  writeFileSync(join(user.cwd, "hydraflow.yaml"), JSON.stringify(settings));
  const git = execaSync({ cwd: user.cwd, env: user.env, extendEnv: false });
  git`git init --quiet --initial-branch=main`;
  git`git add --all`;
  git`git -c user.name=maintainer -c user.email=maintainer@example.invalid commit --quiet -m Start`;
  return { ...user, script };
}

/** Resolves with what the stream has given, once that includes `text`. */
export function seen(stream: NodeJS.ReadableStream, text: string): Promise<string> {
  return new Promise((resolve, reject) => {
    let all = "";
    stream.on("data", (chunk) => {
      all += chunk;
      if (all.includes(text)) resolve(all);
    });
    stream.on("end", () => reject(new Error(`The output ended without "${text}":\n${all}`)));
  });
}
