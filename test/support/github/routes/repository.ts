import { found, Refusal, type Rules, timestamp } from "../model.ts";
import { rulesFor } from "../pulls.ts";
import { type Call, route } from "../route.ts";
import { api, permissionsView, repositoryView, userView } from "../views.ts";

const RULESET = 1;

function requiredChecks({ checks = [] }: Rules = {}) {
  return { contexts: checks, checks: checks.map((context) => ({ context, app_id: null })) };
}

/** `others` are shown as they are given, and are not enforced. */
type Ruleset = Rules & { others?: { type: string; parameters?: object }[] };

function rulesView({ checks, approvals, upToDate = false, mergeQueue, signatures, others = [] }: Ruleset) {
  const required = (checks ?? []).map((context) => ({ context }));
  const rules = {
    required_status_checks: (checks || upToDate) && {
      required_status_checks: required,
      strict_required_status_checks_policy: upToDate,
    },
    pull_request: approvals !== undefined && {
      ...{ required_approving_review_count: approvals, dismiss_stale_reviews_on_push: false },
      ...{ require_code_owner_review: false, require_last_push_approval: false },
      required_review_thread_resolution: false,
    },
    merge_queue: mergeQueue && {
      ...{ check_response_timeout_minutes: 60, grouping_strategy: "ALLGREEN", merge_method: "SQUASH" },
      ...{ max_entries_to_build: 5, max_entries_to_merge: 5, min_entries_to_merge: 1 },
      min_entries_to_merge_wait_minutes: 5,
    },
  };
  const set = Object.entries(rules).flatMap(([type, parameters]) => (parameters ? [{ type, parameters }] : []));
  return [...set, ...(signatures ? [{ type: "required_signatures" }] : []), ...others];
}

function requirePush({ repo, login }: Call, message: string) {
  if (!repo.canWrite(login)) throw new Refusal(403, message);
}

const installation = ({ accounts: { app } }: Call) => ({
  ...{ id: app.installationId, app_id: app.id, app_slug: app.slug, permissions: app.permissions },
});

export const repositoryRoutes = [
  route("GET /user", "metadata=read", 200, ({ caller, login }) => {
    if (caller.kind !== "user") throw new Refusal(403, "Resource not accessible by integration");
    return {
      ...{ ...userView(login), user_view_type: "public", created_at: timestamp(0), updated_at: timestamp(0) },
      ...{ name: null, company: null, blog: null, location: null, email: null, hireable: null, bio: null },
      ...{ public_repos: 0, public_gists: 0, followers: 0, following: 0 },
    };
  }),
  route("GET /rate_limit", "metadata=read", 200, () => {
    const core = { limit: 5000, remaining: 5000, used: 0, reset: Math.ceil(Date.now() / 1000) + 3600 };
    return { resources: { core, search: core }, rate: core };
  }),
  route("GET /app", "jwt", 200, ({ accounts: { app } }) => ({
    ...{ id: app.id, slug: app.slug, name: app.slug, owner: userView("maintainer"), permissions: app.permissions },
  })),
  route("GET ~/installation", "jwt", 200, (call) => call.repo && installation(call)),
  route("GET /app/installations/{installation_id}", "jwt", 200, installation),
  route("POST /app/installations/{installation_id}/access_tokens", "jwt", 201, ({ accounts, params }) => {
    if (Number(params.installation_id) !== accounts.app.installationId) throw new Refusal(404, "Not Found");
    const { token, expires } = accounts.createInstallationToken();
    return {
      token,
      expires_at: timestamp(expires),
      permissions: accounts.app.permissions,
      repository_selection: "all",
    };
  }),

  route("GET ~", "metadata=read", 200, ({ repo, login, caller }) => ({
    ...repositoryView(repo),
    // Merge settings are shown only with push access, and an installation's `permissions` are all false.
    ...(repo.canWrite(login) && repo.options),
    permissions: caller.kind === "user" ? permissionsView(repo, login) : { admin: false, push: false, pull: false },
  })),
  route("GET ~/collaborators/{username}/permission", "metadata=read", 200, (call) => {
    requirePush(call, "Must have push access to view collaborator permission.");
    const { username = "" } = call.params;
    const role = username.endsWith("[bot]") ? "none" : call.repo.role(username);
    const user = { ...userView(username), role_name: role, permissions: permissionsView(call.repo, username) };
    return { permission: role === "triage" ? "read" : role, role_name: role, user };
  }),

  route("GET ~/branches/{branch}/protection", "administration=read", 200, ({ repo, login, params, caller }) => {
    if (caller.kind === "user" && repo.role(login) !== "admin") throw new Refusal(404, "Not Found");
    const rules = found(params.branch === "main" ? repo.protection : undefined, "Branch not protected");
    return {
      enforce_admins: { enabled: rules.enforceAdmins ?? false },
      required_signatures: { enabled: rules.signatures ?? false },
      ...((rules.checks || rules.upToDate) && {
        required_status_checks: { ...requiredChecks(rules), strict: rules.upToDate ?? false },
      }),
      ...(rules.approvals && { required_pull_request_reviews: { required_approving_review_count: rules.approvals } }),
    };
  }),
  // Anyone may see which checks classic protection requires, but not its reviews or strictness.
  route("GET ~/branches/{branch}", "contents=read", 200, ({ repo, params: { branch = "" } }) => {
    const sha = found(repo.branches.get(branch), "Branch not found");
    const rules = branch === "main" ? repo.protection : undefined;
    const level = rules?.checks ? (rules.enforceAdmins ? "everyone" : "non_admins") : "off";
    return {
      ...{ name: branch, commit: { sha, author: null, committer: null }, protected: rulesFor(repo, branch).length > 0 },
      protection: { enabled: !!rules, required_status_checks: { ...requiredChecks(rules), enforcement_level: level } },
    };
  }),
  route("GET ~/rules/branches/{branch}", "metadata=read", 200, ({ repo, params, page }) => {
    const source = { ruleset_id: RULESET, ruleset_source_type: "Repository", ruleset_source: repo.name };
    const rules = params.branch === "main" && repo.ruleset ? rulesView(repo.ruleset) : [];
    return page(rules.map((rule) => ({ ...rule, ...source })));
  }),
  route("GET ~/rulesets/{ruleset_id}", "metadata=read", 200, ({ repo, params, login }) => {
    const rules = found(Number(params.ruleset_id) === RULESET ? repo.ruleset : undefined);
    return {
      ...{ id: RULESET, name: "main", source: repo.name, enforcement: "active", rules: rulesView(rules) },
      current_user_can_bypass: repo.role(login) === "admin" && !rules.enforceAdmins ? "always" : "never",
    };
  }),

  route("GET ~/git/ref/{ref}", "contents=read", 200, ({ repo, params: { ref = "" } }) => {
    const sha = found(ref.startsWith("heads/") ? repo.branches.get(ref.slice(6)) : undefined);
    return { ref: `refs/${ref}`, url: api(repo, `/git/refs/${ref}`), object: { type: "commit", sha } };
  }),
  route("POST ~/git/refs", "contents=write", 201, () => {
    throw new Error("the stand-in creates no ref");
  }),
  route("DELETE ~/git/refs/{ref}", "contents=write", 204, (call) => {
    requirePush(call, "Must have push access.");
    const branch = /^heads\/(.+)/.exec(call.params.ref ?? "")?.[1];
    if (!branch || !call.repo.branches.has(branch)) throw new Refusal(422, "Reference does not exist");
    if (branch === "main") throw new Refusal(422, "Cannot delete the default branch");
    call.repo.setBranch(branch, undefined, call.login);
  }),
  route("GET ~/compare/{basehead}", "contents=read", 200, ({ repo, params }) => {
    const [base, head] = (params.basehead ?? "").split("...").map((name) => found(repo.git.resolve(name)));
    const [behind, ahead] = [repo.git.commitsBetween(head, base).length, repo.git.commitsBetween(base, head).length];
    const status = ahead ? (behind ? "diverged" : "ahead") : behind ? "behind" : "identical";
    return { status, ahead_by: ahead, behind_by: behind, total_commits: ahead };
  }),
];
