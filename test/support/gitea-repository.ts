import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { execa } from "execa";
import type { GiteaServer, Login } from "./gitea-server.ts";
import type { Person, RemoteRepository } from "./remote.ts";

const EVENTS = { approved: "APPROVED", changes: "REQUEST_CHANGES", commented: "COMMENT" };

/** A new private repository, owned by `maintainer` or by an organisation of theirs. It needs no test runner. */
export async function createRepository(server: GiteaServer, organisation?: string) {
  const name = `shop-${randomBytes(4).toString("hex")}`;
  const repo = `${organisation ?? "maintainer"}/${name}`;
  const api = (login: Login, method: string, path: string, body?: object) =>
    server.api(login, method, `/repos/${repo}${path}`, body);
  const options = { name, private: true, auto_init: true, readme: "Default", default_branch: "main" };
  await server.api("maintainer", "POST", organisation ? `/orgs/${organisation}/repos` : "/user/repos", options);
  await api("maintainer", "PUT", "/collaborators/pipeline", { permission: "write" });
  await api("maintainer", "PUT", "/collaborators/outsider", { permission: "read" });

  async function inspect(...args: string[]) {
    const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
    const gitDir = join(server.folder, "repositories", `${repo}.git`);
    return (await execa("git", ["--git-dir", gitDir, ...args], { env, extendEnv: false })).stdout.trim();
  }

  const labels = new Map<string, number>();
  async function labelId(label: string): Promise<number> {
    for (let page = 1; !labels.has(label); page++) {
      const listed = await api("maintainer", "GET", `/labels?page=${page}`);
      if (listed.length === 0)
        listed.push(await api("maintainer", "POST", "/labels", { name: label, color: "#cccccc" }));
      for (const { name, id } of listed) labels.set(name, id);
    }
    return labels.get(label) as number;
  }

  function person(login: Login): Person {
    const label = async (issue: number, text: string) => {
      await api(login, "POST", `/issues/${issue}/labels`, { labels: [await labelId(text)] });
    };
    const dependency =
      (method: string) =>
      async (issue: number, index: number, where = repo) => {
        const [owner, name] = where.split("/");
        await api(login, method, `/issues/${issue}/dependencies`, { owner, repo: name, index });
      };
    return {
      login,
      label,
      async file({ labels: names = [], ...text }) {
        const ids = [];
        for (const each of names) ids.push(await labelId(each));
        return (await api(login, "POST", "/issues", { ...text, labels: ids })).number;
      },
      comment: async (issue, body) => (await api(login, "POST", `/issues/${issue}/comments`, { body })).id,
      editComment: (_issue, id, body) => api(login, "PATCH", `/issues/comments/${id}`, { body }),
      deleteComment: (_issue, id) => api(login, "DELETE", `/issues/comments/${id}`),
      async close(issue, reason = "completed") {
        if (reason !== "completed") await label(issue, reason === "duplicate" ? reason : "wontfix");
        await api(login, "PATCH", `/issues/${issue}`, { state: "closed" });
      },
      async attach(issue, name, content, comment) {
        const form = new FormData();
        form.set("attachment", new Blob([Buffer.from(content)]), name);
        const { uuid } = await api(login, "POST", `/issues/${comment ? `comments/${comment}` : issue}/assets`, form);
        return `[${name}](/attachments/${uuid})`;
      },
      block: dependency("POST"),
      unblock: dependency("DELETE"),
      edit: (issue, text) => api(login, "PATCH", `/issues/${issue}`, text),
      openPull: async (head, { title = "Change files", body = "" } = {}) =>
        (await api(login, "POST", "/pulls", { head, base: "main", title, body })).number,
      async review(pull, { state, body, inline = [] }) {
        const comments = inline.map(({ path, line, body }) => ({ path, body, new_position: line }));
        const commit_id = (await api(login, "GET", `/pulls/${pull}`)).head.sha;
        await api(login, "POST", `/pulls/${pull}/reviews`, { event: EVENTS[state], body, comments, commit_id });
      },
      async push(branch, changes) {
        const exists = (await inspect("for-each-ref", `refs/heads/${branch}`)) !== "";
        const from = exists ? branch : "main";
        const files = [];
        for (const [path, text] of Object.entries(changes)) {
          const sha = await inspect("rev-parse", `${from}:${path}`).catch(() => undefined);
          files.push({
            path,
            sha,
            operation: sha ? "update" : "create",
            content: Buffer.from(text).toString("base64"),
          });
        }
        const body = { branch: from, new_branch: exists ? undefined : branch, files, message: "Change files" };
        return (await api(login, "POST", "/contents", body)).commit.sha;
      },
    };
  }

  const remote: RemoteRepository = {
    settings: { kind: "gitea", repo, api_url: `${server.url}/api/v1` },
    token: server.quickTokens.pipeline,
    maintainer: person("maintainer"),
    outsider: person("outsider"),
    tokenOf: (login) => server.tokens[login],
    setStatus: (commit, context, state) => api("maintainer", "POST", `/statuses/${commit}`, { context, state }),
    protect: ({ checks = [], approvals = 0, upToDate = false }) =>
      api("maintainer", "POST", "/branch_protections", {
        rule_name: "main",
        enable_push: true,
        enable_status_check: checks.length > 0,
        status_check_contexts: checks,
        required_approvals: approvals,
        block_on_outdated_branch: upToDate,
      }),
    inspect,
  };
  return { ...remote, api, server };
}
