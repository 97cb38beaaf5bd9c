import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { messageOf, UsageError, UserError } from "../domain/errors.ts";
import { identityEnvironment } from "../git/commit.ts";
import { git } from "../git/git.ts";

export interface Sample {
  checkout: string;
  /** The user's environment, without the variables that could point HydraFlow or git elsewhere. */
  env: NodeJS.ProcessEnv;
  /** Removes it, unless the user named its folder. */
  dispose(): Promise<void>;
}

interface SampleOptions {
  dir: string | undefined;
  /** How long the scripted agent takes over each run. */
  paceMs: number;
  env: NodeJS.ProcessEnv;
}

/** Makes the sample project a git checkout, with settings and a state folder of its own. */
export async function createSample({ dir, paceMs, env: userEnv }: SampleOptions): Promise<Sample> {
  const folder = dir === undefined ? await mkdtemp(join(tmpdir(), "hydraflow-demo-")) : resolve(dir);
  const checkout = join(folder, "repo");
  const home = join(folder, "state");
  const taken = [checkout, home].find((path) => existsSync(path));
  if (taken) throw new UsageError(`${taken} already exists. Remove it, or give --dir another folder.`);

  const inherited = Object.entries(userEnv).filter(([name]) => !/^(HYDRAFLOW|GIT)_/.test(name));
  const env = { ...Object.fromEntries(inherited), HYDRAFLOW_HOME: home };
  const dispose = async (): Promise<void> => {
    if (dir === undefined) await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  };

  try {
    await writeProject(checkout, home, paceMs);
    await commitProject(checkout);
  } catch (error) {
    await dispose();
    throw new UserError(`Could not set up the demo. It needs git and a folder to write in. ${messageOf(error)}`);
  }
  return { checkout, env, dispose };
}

async function writeProject(checkout: string, home: string, paceMs: number): Promise<void> {
  const agent = fileURLToPath(new URL("../../dist/demo/agent.js", import.meta.url));
  const settings = {
    agent: { kind: "command", command: [process.execPath, agent, String(paceMs)] },
    check_command: "node --test",
    test_command: "node --test {files}",
  };
  await mkdir(checkout, { recursive: true });
  await cp(new URL("../../demo/sample", import.meta.url), checkout, { recursive: true });
  await writeFile(join(checkout, "hydraflow.yaml"), `# This agent is a script, not a model.\n${stringify(settings)}`);
  // With this, other commands that are run in the checkout find the demo's state.
  await writeFile(join(checkout, ".env"), `HYDRAFLOW_HOME=${JSON.stringify(home)}\n`);
  // Not in the template, because npm leaves .gitignore files out of a package.
  await writeFile(join(checkout, ".gitignore"), ".env\n");
}

async function commitProject(checkout: string): Promise<void> {
  // Ignore the user's git settings, so that their identity, signing key and hooks aren't used.
  const env = {
    ...identityEnvironment({ name: "demo", email: "demo@example.invalid" }),
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: "1",
  };
  const options = { cwd: checkout, env, config: { "core.excludesFile": devNull } };
  await git(["init", "--quiet", "--initial-branch=main"], options);
  await git(["add", "--all"], options);
  await git(["commit", "--quiet", "--message", "Split a bill"], options);
}
