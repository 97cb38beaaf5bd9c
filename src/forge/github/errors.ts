import { z } from "zod";
import { LastingError, UserError } from "../../domain/errors.ts";
import type { Reply } from "../../http/send.ts";

const failure = z.object({
  message: z.string().optional(),
  errors: z.array(z.union([z.string(), z.object({ message: z.string().optional() })])).catch([]),
});

export const ALLOW_PULL_REQUESTS =
  'Turn on "Allow GitHub Actions to create and approve pull requests" under Settings → Actions → General.';

/** What GitHub itself says went wrong. */
export function explanation({ data }: Reply): string {
  const { message, errors = [] } = failure.safeParse(data).data ?? {};
  const parts = [message, ...errors.map((error) => (typeof error === "string" ? error : error.message))];
  return parts.filter(Boolean).join(": ").slice(0, 500).replace(/\.$/, "") || "no reason given";
}

/** GitHub gives every answer an id, which a proxy's own answer lacks. */
export function hasRequestId({ headers }: Reply): boolean {
  return headers.has("x-github-request-id");
}

export function isDenied({ status }: Reply): boolean {
  return status === 403 || status === 404;
}

/** A rate limit never gets here, since the transport waits for it. */
export function refusal(reply: Reply): UserError {
  const said = `GitHub answered ${reply.status} to ${reply.request} (${explanation(reply)}).`;
  const step = lastingAdvice(reply);
  return step === undefined ? new UserError(`${said} ${passingAdvice(reply)}`) : new LastingError(`${step} ${said}`);
}

/** What is wrong and what ends it, if only a person can. */
function lastingAdvice(reply: Reply): string | undefined {
  const { status, headers } = reply;
  if (status === 401)
    return "The credentials are wrong or have expired: renew the token, or check the App's id and key.";
  if (status === 407) return "The proxy wants a login. Put a valid one in its address, in HTTPS_PROXY or HTTP_PROXY.";
  if (status === 451) return "GitHub has blocked the repository. Ask its support to restore it.";
  if (hasIssuesOff(reply)) return "The repository's issues are turned off. Turn them on in its settings.";
  if (isRedirect(reply)) return "The repository has moved. Correct `forge.repo` or `forge.api_url`.";
  if (status !== 403) return undefined;
  if (/archived/i.test(explanation(reply))) return "The repository is archived. Unarchive it in its settings.";
  // For these two, the header below names a permission that the token has.
  if (/Actions is not permitted to create/.test(explanation(reply))) return ALLOW_PULL_REQUESTS;
  if (/refusing to allow .* workflow/.test(explanation(reply))) {
    return "The token may not change workflows. Give it the permission Workflows: write, or a classic token the scope `workflow`. The Actions token can have neither.";
  }
  if (headers.has("x-github-sso"))
    return "The token is not authorised for the organisation's single sign-on. Authorise it.";
  const needed = headers.get("x-accepted-github-permissions");
  if (needed) return `GitHub denies access. Give the token this permission: ${needed}.`;
  return "GitHub denies access. Run `hydraflow doctor` to see which permission is missing, and grant it.";
}

function passingAdvice({ status }: Reply): string {
  if (status === 404)
    return "If this lasts, check that it exists, that `forge.repo` is right, and that the token can see the repository.";
  if (status >= 500) return "GitHub has a server error: try again later.";
  return "Fix that on GitHub, and try again.";
}

/** A deleted issue has the same status. */
export function hasIssuesOff(reply: Reply): boolean {
  return reply.status === 410 && /disabled/i.test(explanation(reply));
}

/** One that could not be followed. */
function isRedirect({ status }: Reply): boolean {
  return [301, 302, 307, 308].includes(status);
}

/** The body of a successful reply. Any other reply throws. */
export function bodyOf<T>(reply: Reply, schema: z.ZodType<T>): T {
  if (reply.status >= 400 || isRedirect(reply)) throw refusal(reply);
  const parsed = schema.safeParse(reply.data);
  if (parsed.success) return parsed.data;
  throw notGitHubs(reply, parsed.error.issues[0]?.path.join("."));
}

export function notGitHubs(reply: Reply, where?: string): UserError {
  return new UserError(
    `The answer to ${reply.request} is not GitHub's (see ${where || "the body"}). A proxy may have answered in its place. If this lasts, check \`forge.api_url\`.`,
  );
}
