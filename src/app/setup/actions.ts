import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { parseDocument } from "yaml";
import { z } from "zod";
import { accountOf } from "../../agents/claude/account.ts";
import { messageOf, UsageError, UserError } from "../../domain/errors.ts";
import { ACTIONS_WORKFLOW } from "../../domain/forges.ts";
import { stageLabel } from "../../domain/labels.ts";
import { allAgents, type Settings } from "../../domain/settings.ts";
import type { Diagnosis } from "../../ports/forge-server.ts";
import type { Environment } from "../../process/environment.ts";
import { isWithin } from "../../process/paths.ts";
import { agentSecrets, workflowText } from "./actions-workflow.ts";
import type { Context } from "./doctor-context.ts";
import { type ProjectFiles, readProjectFiles } from "./project-files.ts";

// Setting up a repository to run the pipeline inside GitHub Actions: `init --actions`, and what `doctor` says of it.

export interface Workflow {
  written: boolean;
  /** The label that starts work. */
  label: string;
  /** The secrets that the agents may need. */
  agentSecrets: readonly string[];
}

export const ACTIONS_TOKEN_LIMIT =
  "Pushes made with the Actions token start no workflows, so your CI runs only when a person approves each run.";
export const USE_AN_APP = "Create a GitHub App, and set the secrets HYDRAFLOW_APP_ID and HYDRAFLOW_APP_KEY.";

const workflowSchema = z.object({
  name: z.coerce.string().optional(),
  on: z.union([
    z.string().transform((event) => [event]),
    z.array(z.string()),
    z.looseObject({}).transform(Object.keys),
  ]),
});

/** Refuses settings that a workflow cannot run, before anything is written. */
export function assertFitForActions(
  root: string,
  file: string,
  { forge, repos }: Pick<Settings, "forge" | "repos">,
): void {
  if (repos)
    throw new UsageError("A workflow serves the one repository that it is in, and these settings have `repos`.");
  if (forge.kind !== "github") {
    throw new UsageError(`--actions needs a repository on GitHub, and the forge here is ${forge.kind}.`);
  }
  if (!isWithin(file, root)) throw new UsageError(`A workflow cannot read ${file}, which is outside the repository.`);
}

/** Never replaces a workflow that is there. The job gets the cloud that pays for Claude Code in `env`. */
export async function writeWorkflow(
  root: string,
  settingsFile: string,
  settings: Settings,
  env: Environment,
): Promise<Workflow> {
  const file = join(root, ACTIONS_WORKFLOW);
  const label = stageLabel(settings.label_prefix, "triage");
  const claude = allAgents(settings).find(({ kind }) => kind === "claude");
  const cloud = claude && accountOf(claude, { root, settings, env }).cloud;
  const workflow = { written: !existsSync(file), label, agentSecrets: agentSecrets(settings, cloud) };
  if (!workflow.written) return workflow;
  const configFile = relative(root, settingsFile);
  const text = workflowText({
    settings,
    cloud,
    ciWorkflows: ciWorkflows(await readProjectFiles(root)),
    configFile: configFile === "hydraflow.yaml" ? undefined : configFile,
  });
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text, { flag: "wx" });
  } catch (error) {
    throw new UserError(`Could not write ${file} (${messageOf(error)}).`);
  }
  return workflow;
}

/** The workflow's secrets cannot be seen from here, so it is not known whether it has an App. */
export async function checkWorkflow({ settings, env, files }: Context): Promise<Diagnosis[]> {
  const subject = "GitHub Actions";
  // Inside a job, the forge's own findings speak of the very token in use.
  if (settings.forge.kind !== "github" || env.GITHUB_ACTIONS === "true" || !(await files()).has(ACTIONS_WORKFLOW)) {
    return [];
  }
  const detail = `${ACTIONS_WORKFLOW} runs the pipeline, with the Actions token unless it has an App. ${ACTIONS_TOKEN_LIMIT}`;
  if (env.HYDRAFLOW_APP_ID) {
    return [{ level: "ok", subject, detail: `${detail} Give it this App, in secrets of the same names.` }];
  }
  return [{ level: "warning", subject, detail, fix: `${USE_AN_APP} If they are set, all is well.` }];
}

/** A workflow with no name is known by its path. */
function ciWorkflows(files: ProjectFiles): string[] {
  const names = files.paths.flatMap((path) => {
    if (!/^\.github\/workflows\/[^/]+\.ya?ml$/.test(path)) return [];
    const document = parseDocument(files.read(path));
    const workflow = document.errors.length > 0 ? undefined : workflowSchema.safeParse(document.toJS()).data;
    return workflow?.on.some((event) => /^(push|pull_request(_target)?)$/.test(event)) ? [workflow.name ?? path] : [];
  });
  return [...new Set(names)];
}
