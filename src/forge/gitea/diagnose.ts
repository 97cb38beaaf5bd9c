import { messageOf } from "../../domain/errors.ts";
import type { Reply } from "../../http/send.ts";
import type { CommitSettings, Diagnosis } from "../../ports/forge-server.ts";
import { diagnoseSignOff } from "../sign-off.ts";
import { type Client, complaintOf, failureOf, parse } from "./client.ts";
import { allowedMethods } from "./merging.ts";
import { readTeams, SET_THE_LIST } from "./permissions.ts";
import { findBranch } from "./pull-requests.ts";
import { type GiteaRepository, repositorySchema, userSchema } from "./schemas.ts";
import { diagnoseSignatures } from "./signatures.ts";

/** Gitea checks a token's scope before it looks for the item, and nothing has the number 0, so these change nothing. */
const SCOPES = [
  { scope: "read:user", method: "GET", path: "~/user" },
  { scope: "write:issue", method: "PATCH", path: "/issues/0" },
  { scope: "write:repository", method: "PATCH", path: "/pulls/0" },
] as const;

const ok = (subject: string, detail: string): Diagnosis => ({ level: "ok", subject, detail });
const problem = (subject: string, detail: string, fix: string): Diagnosis => ({
  level: "problem",
  subject,
  detail,
  fix,
});

const lacksScope = (reply: Reply): boolean => reply.status === 403 && /scope/.test(complaintOf(reply));

async function* diagnoseScopes(client: Client): AsyncGenerator<Diagnosis> {
  // One odd answer says nothing of the other scopes, so it is thrown only once they have all been tried.
  let odd: Reply | undefined;
  for (const { scope, method, path } of SCOPES) {
    const reply = await client.send(method, path);
    if (lacksScope(reply)) {
      yield problem("Token", `The token lacks the scope ${scope}.`, `Create a token that has ${scope}.`);
    } else if (method === "GET") {
      yield ok("Token", `It belongs to ${parse(reply, userSchema).login}.`);
    } else if (![403, 404, 422, 423].includes(reply.status)) {
      odd ??= reply;
    }
  }
  if (odd) throw failureOf(odd);
}

function diagnoseWriteAccess(name: string, repository: GiteaRepository): Diagnosis {
  return repository.permissions?.push
    ? ok("Repository", `The account can write to ${name}.`)
    : problem("Repository", `The account cannot write to ${name}.`, "Add it as a collaborator with write access.");
}

export async function* checkAccess(client: Client): AsyncGenerator<Diagnosis> {
  yield* diagnoseScopes(client);
  const reply = await client.send("GET", "");
  if (!lacksScope(reply)) yield diagnoseWriteAccess(client.options.repo, parse(reply, repositorySchema));
}

function* diagnoseSettings(name: string, repository: GiteaRepository): Generator<Diagnosis> {
  yield diagnoseWriteAccess(name, repository);
  const fix = "Change that in the repository's settings.";
  if (repository.archived) yield problem("Repository", "It is archived.", fix);
  if (!repository.has_issues) yield problem("Repository", "Its issues are turned off.", fix);
  if (!repository.has_pull_requests) yield problem("Repository", "Its pull requests are turned off.", fix);
  else if (allowedMethods(repository).length === 0) {
    yield problem("Merging", "None of squash, merge commit and rebase is allowed.", fix);
  }
}

async function* examine(client: Client, base: string | undefined, commits?: CommitSettings): AsyncGenerator<Diagnosis> {
  yield* diagnoseScopes(client);
  const { repo } = client.options;
  const reply = await client.send("GET", "");
  if (reply.status === 403 || reply.status === 404) {
    yield problem(
      "Repository",
      `The token cannot see ${repo}.`,
      "Check forge.repo, and give the account write access.",
    );
    return;
  }
  const repository = parse(reply, repositorySchema);
  yield* diagnoseSettings(repo, repository);

  const name = base ?? repository.default_branch;
  const branch = await findBranch(client, name);
  if (!branch) yield problem("Base branch", `There is no branch ${name}.`, "Push it, or correct base_branch.");
  else if (branch.user_can_merge) yield ok("Base branch", `The account can merge into ${name}.`);
  else {
    const fix = "Add it to the protection rule's merge allowlist, or merge by hand.";
    yield { level: "warning", subject: "Base branch", detail: `The account may not merge into ${name}.`, fix };
  }
  if (branch?.enable_status_check) yield* diagnoseSignOff(branch.status_check_contexts, commits);
  if (branch) yield* diagnoseSignatures(client, name, branch, commits);

  if (!repository.permissions?.admin && (await readTeams(client)).some((team) => !team.writes)) {
    const detail = "The repository has a team that cannot write, and this token cannot tell its members from writers.";
    yield { level: "warning", subject: "Trust", detail, fix: SET_THE_LIST };
  }
}

export async function diagnose(
  client: Client,
  base: string | undefined,
  commits?: CommitSettings,
): Promise<Diagnosis[]> {
  const found: Diagnosis[] = [];
  try {
    for await (const diagnosis of examine(client, base, commits)) found.push(diagnosis);
  } catch (error) {
    found.push(problem("Gitea", messageOf(error), "Check forge.api_url and the token in HYDRAFLOW_TOKEN."));
  }
  return found;
}
