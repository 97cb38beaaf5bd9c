import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { fastFolder } from "../fast-folder.ts";
import { ACTIONS_LOGIN, type Caller, createAccounts, maySeePrivate, requirePermission } from "./accounts.ts";
import { createBareGit, type HostedGit } from "./bare-git.ts";
import { openDescription } from "./description.ts";
import { createGraphql } from "./graphql.ts";
import { found, Refusal } from "./model.ts";
import { rulesFor } from "./pulls.ts";
import { Repository } from "./repository.ts";
import type { Route } from "./route.ts";
import { checkRoutes } from "./routes/checks.ts";
import { issueRoutes } from "./routes/issues.ts";
import { pullRoutes } from "./routes/pulls.ts";
import { repositoryRoutes } from "./routes/repository.ts";
import { createTraffic, type Reply } from "./traffic.ts";
import { serveUpload } from "./uploads.ts";
import { refuseWorkflows } from "./workflow-push.ts";

type Exchange = Context<{ Bindings: HttpBindings }>;

/** The API's root is that of an Enterprise Server. */
const ROOT = "/api/v3";
/** It only reads and compiles, so the servers of one process share it. */
const description = openDescription();

function refusalReply(error: unknown): Reply {
  if (!(error instanceof Refusal)) throw error;
  const { status, message, errors } = error;
  return { status, body: { message, errors, documentation_url: "https://docs.github.com/rest" }, headers: {} };
}

function paged<T>(items: T[], url: URL, headers: Reply["headers"]) {
  const size = Math.min(100, Number(url.searchParams.get("per_page") ?? 30));
  const page = Number(url.searchParams.get("page") ?? 1);
  const last = Math.ceil(items.length / size);
  const targets = { ...(page > 1 && { prev: page - 1, first: 1 }), ...(page < last && { next: page + 1, last }) };
  const links = Object.entries(targets).map(([rel, number]) => {
    url.searchParams.set("page", String(number));
    return `<${url}>; rel="${rel}"`;
  });
  if (links.length > 0) headers.link = links.join(", ");
  return items.slice((page - 1) * size, page * size);
}

/** A GitHub on loopback. It knows nothing of Vitest: whoever starts it closes it and looks at `violations`. */
export async function startServer(now: () => number = Date.now) {
  const folder = mkdtempSync(join(fastFolder(), "hydraflow-github-"));
  const repositories = new Map<string, Repository>();
  /** Traffic that GitHub's description does not allow, and whatever the stand-in cannot answer. */
  const violations: string[] = [];
  let id = 1000;
  let clockOffset = 0;
  const site = { origin: "", now: () => now() + clockOffset, nextId: () => ++id, repositories, uploads: [] };
  const accounts = createAccounts(site);
  const traffic = createTraffic(site);
  const graphql = createGraphql(repositories, violations);

  function repositoryOf(name: string, caller: Caller) {
    const repo = repositories.get(name.toLowerCase());
    const hidden = repo?.role(caller.login) === "none" || (repo?.options.private && !maySeePrivate(caller));
    return found(hidden ? undefined : repo);
  }

  async function exchange(c: Exchange, route: string, answer: (caller: Caller, body: never) => Reply) {
    const text = await c.req.text();
    const body = text ? JSON.parse(text) : undefined;
    const { method } = c.req;
    const { pathname, search } = new URL(c.req.url);
    const path = pathname.replace(/^\/api(\/v3)?/, "") + search;
    const write = path === "/graphql" ? /^\s*mutation/.test(body.query) : method !== "GET";
    const authenticate = () => accounts.authenticate(c.req.header("authorization"));
    let login: string | undefined;
    try {
      login = authenticate().login;
    } catch {
      // It is refused below, where faults and the log apply.
    }
    const request = { method, path, route, login, body, write, status: 0, counted: false, time: Date.now() };
    const reply = traffic.pass(request, c.req.raw.headers, () => {
      try {
        return answer(authenticate(), body as never);
      } catch (error) {
        return refusalReply(error);
      }
    });
    if (!reply) c.env.incoming.socket.destroy();
    return reply?.body === undefined ? new Response(null, reply) : Response.json(reply.body, reply);
  }

  function answerRest(c: Exchange, { name, needs, status, handle }: Route, caller: Caller, body: unknown): Reply {
    const params: Record<string, string> = { ...c.req.query(), ...c.req.param() };
    const fullName = `${params.owner}/${params.repo}`;
    const problems = description.checkRequest(name, params, body);
    // An empty object is how a client tries a permission, and no mistake.
    if (JSON.stringify(body) !== "{}") violations.push(...problems);
    if ((needs === "jwt") !== (caller.kind === "app")) throw new Refusal(401, "Bad credentials");

    const headers: Reply["headers"] = needs === "jwt" ? {} : { "x-accepted-github-permissions": needs };
    if (caller.scopes) headers["x-oauth-scopes"] = caller.scopes.join(", ");
    let reply: Reply;
    try {
      requirePermission(caller, needs);
      if (problems.length > 0) {
        if (needs === "contents=write" && !repositoryOf(fullName, caller).canWrite(caller.login))
          throw new Refusal(404, "Not Found");
        throw new Refusal(422, `Invalid request. ${problems.join(" ")}`);
      }
      const result = handle({
        ...{ accounts, caller, login: caller.login, params, body, headers },
        wantsHtml: /\.(html|full)\+json/.test(c.req.header("accept") ?? ""),
        page: (items) => paged(items, new URL(c.req.url), headers),
        get repo() {
          return repositoryOf(fullName, caller);
        },
      });
      reply = { status, headers, body: description.complete(name, status, result) };
    } catch (error) {
      reply = { ...refusalReply(error), headers };
    }
    violations.push(...description.checkResponse(name, reply.status, reply.body));
    return reply;
  }

  async function answerGit(c: Exchange) {
    const [, name = "", path = ""] = /^\/(.+?)\.git(\/.*)$/.exec(c.req.path) ?? [];
    const pushing = c.req.url.endsWith("git-receive-pack");
    try {
      const caller = accounts.authenticate(c.req.header("authorization"));
      if (!/^basic /i.test(c.req.header("authorization") ?? ""))
        throw new Refusal(401, "Git needs basic authentication");
      const repo = repositoryOf(name, caller);
      requirePermission(caller, pushing ? "contents=write" : "contents=read");
      if (pushing && !repo.canWrite(caller.login)) throw new Refusal(403, `Permission denied to ${caller.login}.`);
      const guarded = rulesFor(repo, "main").some(
        (rules) => rules.enforceAdmins || repo.role(caller.login) !== "admin",
      );
      const locked = guarded ? ["refs/pull", "refs/heads/main"] : ["refs/pull"];
      const refusal = pushing && c.req.method === "POST" && (await refuseWorkflows(repo.git, caller, c.req.raw));
      if (refusal) return refusal;
      const response = await repo.git.serve(c.req.raw, path, caller.login, locked);
      if (pushing && c.req.method === "POST") repo.noticePushes(caller.login);
      return response;
    } catch (error) {
      const { status } = refusalReply(error);
      return new Response(String(error), { status, headers: { "www-authenticate": 'Basic realm="GitHub"' } });
    }
  }

  const app = new Hono<{ Bindings: HttpBindings }>();
  for (const route of [...issueRoutes, ...pullRoutes, ...checkRoutes, ...repositoryRoutes]) {
    const [method = "", template = ""] = route.name.split(" ");
    const path = template.replace(/\{(\w+)\}/g, ":$1").replace(/:(ref|branch|basehead)$/, "$&{.+}");
    app.on(method, ROOT + path, (c) => exchange(c, route.name, (caller, body) => answerRest(c, route, caller, body)));
  }
  app.post("/api/graphql", (c) =>
    exchange(c, "POST /graphql", (caller, body) => ({ status: 200, body: graphql(caller, body), headers: {} })),
  );
  app.get("/:owner/:repo/job-logs/:id", (c) => {
    const runs = repositories.get(`${c.req.param("owner")}/${c.req.param("repo")}`)?.checkRuns;
    return c.text(found(runs?.find((run) => run.id === Number(c.req.param("id")))).log);
  });
  app.on("GET", ["/user-attachments/*", "/storage/*"], (c) =>
    serveUpload(site, new URL(c.req.url), (repo) => {
      const header = c.req.header("authorization");
      const caller = header ? accounts.authenticate(header) : undefined;
      // Neither a fine-grained token nor an App's opens one.
      return caller !== undefined && !caller.permissions && repo.role(caller.login) !== "none";
    }),
  );
  app.all("*", (c) => {
    if (/^\/[^/]+\/[^/]+\.git\//.test(c.req.path)) return answerGit(c);
    violations.push(`${c.req.method} ${c.req.path}: the stand-in has no such route`);
    return c.json({ message: "Not Found" }, 404);
  });
  app.onError((error, c) => {
    // A client that is stopped mid-request has done nothing wrong.
    if (!c.env.incoming.socket.destroyed) violations.push(`${c.req.method} ${c.req.path}: ${error.stack}`);
    return c.json({ message: "Server Error" }, 500);
  });

  const server = createServer({ keepAliveTimeout: 0 }, getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  // A connection that is only kept open must not look like work under way to the virtual clock.
  server.on("connection", (socket) => socket.unref());
  await once(server.listen(0, "127.0.0.1"), "listening");
  site.origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    ...traffic.controls,
    ...accounts.controls,
    ...{ apiUrl: site.origin + ROOT, violations },
    /** Moves GitHub's clock on: its times, and the life of tokens and quotas. */
    advanceClock(seconds: number) {
      clockOffset += seconds * 1000;
    },
    createRepository(name: string, files?: Record<string, string>, git?: HostedGit) {
      const repo = new Repository(site, name, git ?? createBareGit(join(folder, `${name}.git`)), files);
      // What its token may do is up to the job's permissions.
      repo.roles.set(ACTIONS_LOGIN, "write");
      repositories.set(name.toLowerCase(), repo);
      return repo;
    },
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
export type Server = Awaited<ReturnType<typeof startServer>>;
