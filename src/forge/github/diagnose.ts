import { messageOf } from "../../domain/errors.ts";
import type { CommitSettings, Diagnosis } from "../../ports/forge-server.ts";
import { refPath } from "../ref-path.ts";
import { diagnoseSignOff } from "../sign-off.ts";
import type { Client } from "./client.ts";
import { explanation, isDenied, refusal } from "./errors.ts";
import type { Repository } from "./repository.ts";
import { readRules } from "./rules.ts";
import { diagnoseSignatures } from "./signatures.ts";

interface Permission {
  /** As GitHub's settings pages name it. */
  name: string;
  /** As the API names it. */
  key: string;
  access: "read" | "write";
  /** A path that can be read only with this permission. */
  probe(base: string): string;
  /** For an optional permission: what does not work without it. */
  without?: string;
}

const PERMISSIONS: readonly Permission[] = [
  { name: "Contents", key: "contents", access: "write", probe: (base) => `git/ref/heads/${base}` },
  { name: "Issues", key: "issues", access: "write", probe: () => "issues" },
  { name: "Pull requests", key: "pull_requests", access: "write", probe: () => "pulls" },
  { name: "Checks", key: "checks", access: "read", probe: (base) => `commits/${base}/check-runs` },
  { name: "Commit statuses", key: "statuses", access: "read", probe: (base) => `commits/${base}/status` },
  {
    name: "Actions",
    key: "actions",
    access: "write",
    probe: () => "actions/runs",
    without: "Failed jobs cannot be rerun, and their logs may be out of reach.",
  },
];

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
  const { source } = await client.credentials();
  const { login, kind } = await repository.account();
  const app = kind !== "user";
  yield { level: "ok", subject: "GitHub account", detail: `${login}, from ${source}` };

  const { full_name: subject, default_branch, archived, has_issues, permissions } = await repository.details();
  const problem = (detail: string, fix: string): Diagnosis => ({ level: "problem", subject, detail, fix });
  if (archived) yield problem("It is archived.", "Unarchive it in its settings.");
  if (!has_issues) yield problem("Issues are turned off.", "Turn them on in its settings.");
  if (!app && !permissions?.push) yield problem(`${login} has no write access.`, `Give ${login} the Write role.`);

  const branch = base ?? default_branch;
  const seen = await client.fetch(`${client.root}/branches/${refPath(branch)}`);
  if (seen.status === 404) {
    yield problem(`It has no branch ${branch}.`, "Push that branch, or set `base_branch`.");
    return;
  }
  yield* permissionsOf(client, refPath(branch));
  if (!app) yield* scopesOf(client, repository);
  if (!isDenied(seen)) {
    const { rules } = await readRules(client, repository, branch);
    yield* diagnoseSignOff(
      rules.flatMap((rule) => rule.checks ?? []),
      commits,
    );
    yield* diagnoseSignatures(client, branch, rules, commits);
  }

  // An App is not a collaborator, so look up the owner's permission instead.
  const lookUp = await client.fetch(repository.permissionPath(app ? (subject.split("/")[0] ?? login) : login));
  if (lookUp.status === 403) {
    const fix = "Set `human_steering_authorized_users`, or give the token Metadata: read.";
    yield { level: "warning", subject: "Trust", detail: "The token cannot read who has write access.", fix };
  }
}

async function* permissionsOf(client: Client, base: string): AsyncGenerator<Diagnosis> {
  const granted = await (await client.credentials()).app?.permissions();
  for (const { name, key, access, probe, without } of PERMISSIONS) {
    const reply = await client.fetch(`${client.root}/${probe(base)}`);
    if (reply.status >= 500) throw refusal(reply);
    const subject = `${name} permission`;
    const withheld = granted !== undefined && granted[key] !== "write" && granted[key] !== access;
    if (!withheld && !isDenied(reply)) {
      yield { level: "ok", subject, detail: granted ? access : "read" };
      continue;
    }
    const detail = without ?? (withheld ? "The App was not granted it." : `GitHub says: ${explanation(reply)}.`);
    yield { level: without ? "warning" : "problem", subject, detail, fix: `Grant the permission ${name}: ${access}.` };
  }
}

/** Only a classic token lists what it may do. */
async function* scopesOf(client: Client, repository: Repository): AsyncGenerator<Diagnosis> {
  const subject = "Token";
  const listed = (await client.fetch("/user")).headers.get("x-oauth-scopes");
  if (listed === null) {
    const detail =
      "GitHub does not show whether this token may write. It needs to on Contents, Issues and Pull requests.";
    yield { level: "ok", subject, detail };
    return;
  }
  const scopes = String(listed).split(/,\s*/);
  if (!scopes.includes("repo") && ((await repository.details()).private || !scopes.includes("public_repo"))) {
    yield { level: "problem", subject, detail: "It lacks the scope `repo`.", fix: "Add that scope to the token." };
  }
  if (!scopes.includes("workflow")) {
    const fix = "Add the scope `workflow` if issues are to change CI.";
    yield { level: "warning", subject, detail: "It cannot push a change to a workflow.", fix };
  }
}
