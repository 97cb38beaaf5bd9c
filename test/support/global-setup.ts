import { relative } from "node:path";
import type { TestProject } from "vitest/node";
import { BUBBLEWRAP, CHROMIUM, GIT_LFS, GITEA, POSTGRES, provide } from "./programs.ts";

/** The test files that need each program. They skip themselves where it is missing. */
const NEEDS = [
  { program: GITEA, files: /\/gitea[^/]*\.test\.ts$/ },
  { program: POSTGRES, files: /\/(postgres|pg-boss|fleet)[^/]*\.test\.ts$|^test\/fleet\// },
  { program: BUBBLEWRAP, files: /\/(sandbox|real-agents)\.test\.ts$/ },
  { program: GIT_LFS, files: /\/(lfs|gitea-repositories)\.test\.ts$/ },
  { program: CHROMIUM, files: /^test\/dashboard\// },
];

/** Fetches what the chosen test files need, once, before they run side by side. */
export default async function setup({ vitest, config }: TestProject) {
  const chosen = vitest.state.getPaths().map((file) => relative(config.root, file));
  const notices: string[] = [];
  for (const { program, files } of NEEDS) {
    const suites = chosen.filter((file) => files.test(file));
    const reason = suites.length > 0 && (await provide(program));
    if (!reason) continue;
    const how = program.conda
      ? "or install micromamba, which fetches it from conda-forge"
      : `on Debian with \`apt-get install ${program.command}\``;
    notices.push(`Skipped ${suites.join(", ")}: ${reason}.\n` + `To run them, put ${program.command} on PATH, ${how}.`);
  }
  if (notices.length > 0 && process.env.CI) throw new Error(`In CI a skip is a failure.\n${notices.join("\n")}`);
  return () => {
    for (const notice of notices) console.warn(notice);
  };
}
