import { generateKeyPairSync, type KeyObject, randomBytes, verify } from "node:crypto";
import { Refusal } from "./model.ts";
import type { Site } from "./repository.ts";

export type Permissions = Record<string, "read" | "write">;
export interface Caller {
  login: string;
  kind: "user" | "installation" | "app";
  token: string;
  expires?: number;
  /** Of a fine-grained or installation token. Unset, the token can do all that its account can. */
  permissions?: Permissions;
  /** Of a classic token, or of `gh`'s login. */
  scopes?: string[];
}

const APP_LOGIN = "pipeline-app[bot]";
export const ACTIONS_LOGIN = "github-actions[bot]";

/** All that the pipeline can use, apart from Workflows. */
const FULL: Permissions = {
  ...{ contents: "write", issues: "write", pull_requests: "write" },
  ...{ checks: "read", statuses: "read", actions: "write" },
};

/** Tokens, and one GitHub App that is installed on every repository. */
export function createAccounts(site: Site) {
  const callers = new Map<string, Caller>();
  let keys: { publicKey: KeyObject; privateKey: KeyObject } | undefined;

  function issue(prefix: string, caller: Omit<Caller, "token">) {
    const token = `${prefix}_${randomBytes(18).toString("hex")}`;
    callers.set(token, { ...caller, token });
    return token;
  }

  const app = {
    id: 4242,
    installationId: 77,
    slug: "pipeline-app",
    login: APP_LOGIN,
    /** How long the next installation tokens last. */
    tokenSeconds: 3600,
    permissions: { metadata: "read", workflows: "write", ...FULL } as Permissions,
    /** Every installation token so far. */
    tokens: [] as string[],
    privateKey() {
      keys ??= generateKeyPairSync("rsa", { modulusLength: 2048 });
      return keys.privateKey.export({ type: "pkcs1", format: "pem" }).toString();
    },
    /** Ends the tokens that are out, sooner than they said. */
    expireTokens() {
      for (const caller of callers.values()) if (caller.login === APP_LOGIN) caller.expires = 0;
    },
  };

  function readJwt(token: string): Caller {
    const [header, claims = "", signature = ""] = token.split(".");
    const signed = Buffer.from(`${header}.${claims}`);
    if (!keys || !verify("RSA-SHA256", signed, keys.publicKey, Buffer.from(signature, "base64url"))) {
      throw new Refusal(401, "A JSON web token could not be decoded");
    }
    const { iss, exp } = JSON.parse(Buffer.from(claims, "base64url").toString());
    const left = exp - Date.now() / 1000;
    if (String(iss) !== String(app.id)) throw new Refusal(401, "'Issuer' claim ('iss') must be the App's id");
    if (!(left > 0 && left <= 600)) throw new Refusal(401, "'Expiration time' claim ('exp') is out of range");
    return { login: APP_LOGIN, kind: "app", token };
  }

  const createClassicToken = (login: string, scopes: string[]) => issue("ghp", { login, kind: "user", scopes });

  /** What a test is given. */
  const controls = {
    app,
    /** The setting "Allow GitHub Actions to create and approve pull requests", for every repository. */
    actions: { mayOpenPullRequests: true },
    createClassicToken,
    /** A fine-grained token, for which GitHub offers no `checks`. With no permissions, a classic one that lacks nothing. */
    createToken: (login: string, permissions?: Permissions) =>
      permissions
        ? issue("github_pat", { login, kind: "user", permissions })
        : createClassicToken(login, ["repo", "workflow"]),
    /** What `gh auth login` gets. It asks for `workflow` only where it is also to be git's login. */
    createGhLogin: (login: string, scopes = ["gist", "read:org", "repo"]) =>
      issue("gho", { login, kind: "user", scopes }),
    /** A job's GITHUB_TOKEN. Names are a workflow's (`pull-requests`) or the API's. No job can be granted Workflows. */
    createActionsToken(granted: Permissions = FULL) {
      const named = Object.entries(granted).map(([name, level]) => [name.replace("-", "_"), level]);
      const permissions = Object.fromEntries(named.filter(([name]) => name !== "workflows"));
      return issue("ghs", { login: ACTIONS_LOGIN, kind: "installation", permissions });
    },
    /** An installation token that someone else has made for the App, as `actions/create-github-app-token` does. */
    createAppToken: (permissions: Permissions = FULL) =>
      issue("ghs", { login: APP_LOGIN, kind: "installation", permissions }),
    revokeToken: (token: string) => void callers.delete(token),
  };

  return {
    ...controls,
    controls,

    createInstallationToken() {
      const expires = site.now() + app.tokenSeconds * 1000;
      // A token keeps the permissions that it was made with.
      const permissions = { ...app.permissions };
      const token = issue("ghs", { login: APP_LOGIN, kind: "installation", expires, permissions });
      app.tokens.push(token);
      return { token, expires };
    },

    authenticate(authorization: string | undefined): Caller {
      const [scheme, value] = authorization?.split(" ") ?? [];
      if (!value) throw new Refusal(401, "Requires authentication");
      const token = scheme?.toLowerCase() === "basic" ? (atob(value).split(":")[1] ?? "") : value;
      if (token.split(".").length === 3) return readJwt(token);
      const caller = callers.get(token);
      if (!caller || (caller.expires ?? Number.POSITIVE_INFINITY) <= site.now())
        throw new Refusal(401, "Bad credentials");
      return caller;
    },
  };
}
export type Accounts = ReturnType<typeof createAccounts>;

/** `needs` is as in GitHub's docs, such as `issues=write`. A classic token with no scope for it is told that nothing is there. */
export function requirePermission({ permissions, scopes, kind }: Caller, needs: string) {
  const [name = "", level] = needs.split("=");
  if (scopes && level === "write" && !scopes.includes("repo") && !scopes.includes("public_repo")) {
    throw new Refusal(404, "Not Found");
  }
  const held = permissions?.[name];
  if (!permissions || name === "metadata" || held === "write" || held === level) return;
  throw new Refusal(403, `Resource not accessible by ${kind === "user" ? "personal access token" : "integration"}`);
}

export const maySeePrivate = ({ scopes }: Caller) => scopes?.includes("repo") ?? true;
export const mayChangeWorkflows = ({ scopes, permissions }: Caller) =>
  scopes ? scopes.includes("workflow") : permissions?.workflows === "write";
