import type { Reply } from "../../http/send.ts";
import type { Diagnosis } from "../../ports/forge-server.ts";
import type { Client } from "./client.ts";
import { GH_LOGIN } from "./credentials.ts";
import { bodyOf } from "./errors.ts";
import { checkPermissions } from "./permissions.ts";
import type { Repository } from "./repository.ts";
import { repository as repositorySchema } from "./schemas.ts";

export const USE_AN_APP = "Use a GitHub App: set HYDRAFLOW_APP_ID and HYDRAFLOW_APP_KEY.";

const WITHOUT_WORKFLOWS =
  "cannot push a change to a workflow, and a push can be refused when the base changes one while an issue is under way.";

/** Finds out what the credentials may do, and changes nothing. Nothing is cached, so a new grant is seen at once. */
export async function* checkAccess(client: Client, repository: Repository): AsyncGenerator<Diagnosis> {
  const credentials = await client.credentials();
  const read = (): Promise<Reply> => client.call({ method: "GET", path: client.root });
  const first = await read();
  // A 404 can refuse the token for good, and a forge in trouble gives them too.
  const reply = first.status === 404 ? await read() : first;
  const scopes = scopesOf(reply, await credentials.token());
  const addScope = (scope: string): string =>
    credentials.source === GH_LOGIN ? `Run \`gh auth refresh -s ${scope}\`.` : `Give the token the scope \`${scope}\`.`;
  const lacksRepo: Diagnosis = {
    ...{ level: "problem", subject: "Token" },
    ...{ detail: "The token lacks the scope `repo`.", fix: addScope("repo") },
  };
  // Without that scope, a private repository does not show.
  if (reply.status === 404 && scopes && !scopes.includes("repo")) return yield lacksRepo;

  const details = repository.remember(bodyOf(reply, repositorySchema));
  const account = await repository.account();
  const workflows = (detail: string, fix: string): Diagnosis => ({
    level: "warning",
    subject: "Workflows permission",
    detail,
    fix,
  });
  if (scopes) {
    if (!scopes.includes("repo") && (details.private || !scopes.includes("public_repo"))) yield lacksRepo;
    else yield { level: "ok", subject: "Token", detail: `Its scopes are ${scopes.join(", ")}.` };
    if (!details.permissions?.push) {
      const [detail, fix] = [`${account.login} has no write access.`, `Give ${account.login} the Write role.`];
      yield { level: "problem", subject: details.full_name, detail, fix };
    }
    if (!scopes.includes("workflow")) yield workflows(`The token ${WITHOUT_WORKFLOWS}`, addScope("workflow"));
    return;
  }

  let refused = false;
  for await (const diagnosis of checkPermissions(client, account, details)) {
    refused ||= diagnosis.level === "problem";
    yield diagnosis;
  }
  const granted = await credentials.app?.permissions();
  if (account.kind === "actions") yield workflows(`The Actions token ${WITHOUT_WORKFLOWS}`, USE_AN_APP);
  else if (!granted) {
    const detail = `GitHub does not show whether the token has it. Without it, it ${WITHOUT_WORKFLOWS}`;
    yield workflows(detail, "Make sure that it has Workflows: write.");
  } else if (granted.workflows !== "write") {
    yield workflows(`The App ${WITHOUT_WORKFLOWS}`, "Grant the App Workflows: write.");
  }
  // An App's token keeps the permissions that it was made with, so the next look needs a new one.
  if (refused && granted) await credentials.renew(await credentials.token());
}

/** Undefined for a token that has permissions instead. Some of those get the header too, but empty. */
function scopesOf({ headers }: Reply, token: string): string[] | undefined {
  const listed = headers.get("x-oauth-scopes");
  if (listed === null || (listed === "" && !/^gh[po]_/.test(token))) return undefined;
  return listed.split(/,\s*/).filter(Boolean);
}
