import { messageOf } from "../../domain/errors.ts";
import type { CommitSettings, Diagnosis } from "../../ports/forge-server.ts";
import { refPath } from "../ref-path.ts";
import { diagnoseSignOff } from "../sign-off.ts";
import { checkAccess, USE_AN_APP } from "./access.ts";
import type { Client } from "./client.ts";
import { ALLOW_PULL_REQUESTS, isDenied } from "./errors.ts";
import type { Repository } from "./repository.ts";
import { readRules, requiredChecks } from "./rules.ts";
import { diagnoseSignatures } from "./signatures.ts";

export async function diagnose(
  client: Client,
  repository: Repository,
  base: string | undefined,
  commits?: CommitSettings,
): Promise<Diagnosis[]> {
  const found: Diagnosis[] = [];
  try {
    for await (const diagnosis of examine(client, repository, base, commits)) found.push(diagnosis);
  } catch (error) {
    const fix = "Check the credentials, `forge.repo` and `forge.api_url`.";
    found.push({ level: "problem", subject: "GitHub", detail: messageOf(error), fix });
  }
  return found;
}

async function* examine(
  client: Client,
  repository: Repository,
  base: string | undefined,
  commits?: CommitSettings,
): AsyncGenerator<Diagnosis> {
  const { source, app } = await client.credentials();
  const { login, kind } = await repository.account();
  yield { level: "ok", subject: "GitHub account", detail: `${login}, from ${source}` };
  if (kind === "actions") yield* limitsOfActionsToken();
  else if (kind === "app" && !app) {
    const detail = "An installation's token expires within an hour, and HydraFlow cannot renew it.";
    yield { level: "warning", subject: "Token", detail, fix: USE_AN_APP };
  }
  yield* checkAccess(client, repository);

  const { full_name: subject, default_branch, archived, has_issues } = await repository.details();
  const problem = (detail: string, fix: string): Diagnosis => ({ level: "problem", subject, detail, fix });
  if (archived) yield problem("It is archived.", "Unarchive it in its settings.");
  if (!has_issues) yield problem("Issues are turned off.", "Turn them on in its settings.");

  const branch = base ?? default_branch;
  const seen = await client.fetch(`${client.root}/branches/${refPath(branch)}`);
  if (seen.status === 404) {
    yield problem(`It has no branch ${branch}.`, "Push that branch, or set `base_branch`.");
    return;
  }
  if (!isDenied(seen)) {
    const { rules } = await readRules(client, repository, branch);
    const required = requiredChecks(rules);
    // No refusal: a person can start the workflows, and CI outside Actions runs whoever pushes.
    if (kind === "actions" && required.length > 0) {
      const detail = `${branch} requires ${required.join(", ")}. If a workflow reports that, each pull request waits until a person starts it.`;
      yield { level: "warning", subject: "Actions token", detail, fix: USE_AN_APP };
    }
    yield* diagnoseSignOff(required, commits);
    yield* diagnoseSignatures(client, branch, rules, commits);
  }

  // An App is not a collaborator, so look up the owner's permission instead.
  const someone = kind === "user" ? login : (subject.split("/")[0] ?? login);
  if ((await client.fetch(repository.permissionPath(someone))).status === 403) {
    const fix = "Set `human_steering_authorized_users`, or give the token Metadata: read.";
    yield { level: "warning", subject: "Trust", detail: "The token cannot read who has write access.", fix };
  }
}

function limitsOfActionsToken(): Diagnosis[] {
  const subject = "Actions token";
  return [
    {
      level: "warning",
      subject,
      detail:
        "Its pushes and merges start no workflows. Those of its pull requests wait for a person's approval, and on older servers never start.",
      fix: USE_AN_APP,
    },
    {
      level: "warning",
      subject,
      detail: "It can open a pull request only if a setting allows that, which it cannot read.",
      fix: `${ALLOW_PULL_REQUESTS} Or set HYDRAFLOW_APP_ID and HYDRAFLOW_APP_KEY.`,
    },
  ];
}
