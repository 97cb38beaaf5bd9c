import { ForgeUnavailable, LastingError, UserError } from "../../domain/errors.ts";
import type { Diagnosis } from "../../ports/forge-server.ts";
import { refPath } from "../ref-path.ts";
import type { Account } from "./account.ts";
import type { Client } from "./client.ts";
import { explanation, notGitHubs, refusal } from "./errors.ts";
import type { RawRepository } from "./schemas.ts";
import type { Call } from "./transport.ts";

interface Permission {
  /** As GitHub's settings pages name it. */
  name: string;
  /** As the API names it. */
  key: string;
  access: "read" | "write";
  /**
   * A request that needs it. GitHub checks the permission before the body, and no write here has a body that it could
   * accept. So the answer is 403 without the permission and 422 with it, and nothing changes.
   */
  probe(branch: string): Pick<Call, "path" | "body">;
}

const REQUIRED: readonly Permission[] = [
  { name: "Contents", key: "contents", access: "write", probe: () => ({ path: "git/refs", body: {} }) },
  { name: "Issues", key: "issues", access: "write", probe: () => ({ path: "issues", body: {} }) },
  {
    name: "Pull requests",
    key: "pull_requests",
    access: "write",
    probe: (branch) => ({ path: "pulls", body: { title: "Permission check", head: branch, base: branch } }),
  },
  {
    name: "Commit statuses",
    key: "statuses",
    access: "read",
    probe: (branch) => ({ path: `commits/${refPath(branch)}/status?per_page=1` }),
  },
];

/** Either of these two is enough to read CI results. */
const CHECKS: Permission = {
  name: "Checks",
  key: "checks",
  access: "read",
  probe: (branch) => ({ path: `commits/${refPath(branch)}/check-runs?per_page=1` }),
};
const ACTIONS: Permission = {
  name: "Actions",
  key: "actions",
  access: "read",
  probe: () => ({ path: "actions/runs?per_page=1" }),
};

/** For credentials that are granted permissions one by one: all but a classic token and `gh`'s login. */
export async function* checkPermissions(
  client: Client,
  account: Account,
  repository: RawRepository,
): AsyncGenerator<Diagnosis> {
  const granted = await (await client.credentials()).app?.permissions();
  // One odd answer says nothing of the other permissions, so it is thrown only once they have all been tried.
  const oddAnswers: UserError[] = [];
  const unknown = (error: unknown): undefined => {
    if (!(error instanceof UserError) || error instanceof LastingError || error instanceof ForgeUnavailable)
      throw error;
    oddAnswers.push(error);
    return undefined;
  };
  const holds = async (permission: Permission): Promise<boolean | undefined> =>
    granted
      ? ["write", permission.access].includes(granted[permission.key] ?? "none")
      : passesProbe(client, permission, repository.default_branch).catch(unknown);
  const held = ({ name, access }: Permission): Diagnosis => ({
    level: "ok",
    subject: `${name} permission`,
    detail: access,
  });
  const lack = (level: Diagnosis["level"], permission: Permission, detail: string): Diagnosis => ({
    ...{ level, detail, subject: `${permission.name} permission` },
    fix: howToGrant(account, permission),
  });

  for (const permission of REQUIRED) {
    const { name, access } = permission;
    const isHeld = await holds(permission);
    if (isHeld === undefined) continue;
    if (isHeld) yield held(permission);
    // A token has no more rights than its account. This field is about the account, so it cannot replace the probe.
    else if (access === "write" && account.kind === "user" && repository.permissions?.push === false) {
      const detail = `The token lacks ${name}: write, or its account does.`;
      yield {
        ...lack("problem", permission, detail),
        fix: `Give ${account.login} the Write role, and the token that.`,
      };
    } else yield lack("problem", permission, `The token lacks ${name}: ${access}.`);
  }

  const [checks, actions] = [await holds(CHECKS), await holds(ACTIONS)];
  if (checks === undefined || actions === undefined) throw oddAnswers[0];
  const fullActions: Permission = { ...ACTIONS, access: "write" };
  if (checks) yield held(CHECKS);
  else if (actions) {
    yield lack(
      "warning",
      CHECKS,
      "The check runs of other Apps than GitHub Actions are invisible, so a required one is never seen to pass.",
    );
  }
  if (!checks && !actions) {
    yield lack("problem", ACTIONS, "The token lacks both Actions: read and Checks: read, so it cannot see CI results.");
  } else if (!actions) {
    const cost = "Failed jobs cannot be rerun or their logs read, and workflows cannot be told apart by name.";
    yield lack("warning", fullActions, cost);
  } else if (granted?.actions === "read") yield lack("warning", fullActions, "Failed jobs cannot be rerun.");
  else yield held(granted ? fullActions : ACTIONS);
  if (oddAnswers.length > 0) throw oddAnswers[0];
}

async function passesProbe(client: Client, { probe }: Permission, branch: string): Promise<boolean> {
  const { path, body } = probe(branch);
  const call: Call = { method: body ? "POST" : "GET", path: `${client.root}/${path}`, body, repeatable: true };
  const reply = await client.confirmNotFound(() => client.call(call));
  const { status } = reply;
  if (status === 403 && /not accessible by/i.test(explanation(reply))) return false;
  // For a write, 404 is GitHub's word for "not allowed". For a read, it means no commit yet, or a server with no Actions.
  if (status === 404) return !body;
  if ([409, 410, 422].includes(status) || (reply.ok && !body)) return true;
  throw reply.ok ? notGitHubs(reply) : refusal(reply);
}

function howToGrant({ kind }: Account, { name, key, access }: Permission): string {
  if (kind === "actions") return `Add \`${key.replace("_", "-")}: ${access}\` to the workflow's \`permissions\`.`;
  if (kind === "app") return `Grant the App ${name}: ${access}, and accept that on its installation.`;
  if (key === "checks")
    return "A fine-grained token cannot have Checks. If that matters, use an App or a classic token.";
  return `Grant the token ${name}: ${access}.`;
}
