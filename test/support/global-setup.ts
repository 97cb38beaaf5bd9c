import { relative } from "node:path";
import type { TestProject } from "vitest/node";
import { makeFastFolder } from "./fast-folder.ts";
import { type GiteaAddress, startGitea } from "./gitea-server.ts";
import { ACTIONLINT, BROWSER, BUBBLEWRAP, GIT_LFS, GITEA, POSTGRES, type Program, provide } from "./programs.ts";

declare module "vitest" {
  interface ProvidedContext {
    gitea?: GiteaAddress;
  }
}

/** The test files that need each program. They skip themselves where it is missing. */
const NEEDS = [
  { program: GITEA, files: /\/gitea[^/]*\.test\.ts$|^test\/fleet\// },
  { program: POSTGRES, files: /\/(postgres|pg-boss|fleet)[^/]*\.test\.ts$|^test\/fleet\// },
  { program: BUBBLEWRAP, files: /\/((doctor-)?sandbox|network|real-agents|claude|codex|acp-gemini)\.test\.ts$/ },
  { program: GIT_LFS, files: /\/(lfs|gitea-repositories)\.test\.ts$/ },
  { program: ACTIONLINT, files: /\/init-actions\.test\.ts$/ },
  { program: BROWSER, files: /^test\/dashboard\// },
];

/** Fetches and starts what the chosen test files need, once, before they run side by side. */
export default async function setup(project: TestProject) {
  const { vitest, config } = project;
  const chosen = vitest.state.getPaths().map((file) => relative(config.root, file));
  const notices: string[] = [];
  const provided = new Set<Program>();
  for (const { program, files } of NEEDS) {
    const suites = chosen.filter((file) => files.test(file));
    if (suites.length === 0) continue;
    const reason = await provide(program);
    if (!reason) {
      provided.add(program);
      continue;
    }
    const how = program.conda
      ? "or install micromamba, which fetches it from conda-forge"
      : `on Debian with \`apt-get install ${program.command}\``;
    notices.push(`Skipped ${suites.join(", ")}: ${reason}.\n` + `To run them, put ${program.command} on PATH, ${how}.`);
  }
  if (notices.length > 0 && process.env.CI) throw new Error(`In CI a skip is a failure.\n${notices.join("\n")}`);

  const removeFastFolder = makeFastFolder();
  const gitea = provided.has(GITEA) ? await startGitea() : undefined;
  project.provide("gitea", gitea?.address);
  return async () => {
    await gitea?.stop();
    removeFastFolder();
    for (const notice of notices) console.warn(notice);
  };
}
