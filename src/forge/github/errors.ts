import { z } from "zod";
import { UserError } from "../../domain/errors.ts";
import type { Reply } from "../../http/send.ts";

const failure = z.object({
  message: z.string().optional(),
  errors: z.array(z.union([z.string(), z.object({ message: z.string().optional() })])).catch([]),
});

/** What GitHub itself says went wrong. */
export function explanation({ data }: Reply): string {
  const { message, errors = [] } = failure.safeParse(data).data ?? {};
  const parts = [message, ...errors.map((error) => (typeof error === "string" ? error : error.message))];
  return parts.filter(Boolean).join(": ").slice(0, 500).replace(/\.$/, "") || "no reason given";
}

export function isDenied({ status }: Reply): boolean {
  return status === 403 || status === 404;
}

export function refusal(reply: Reply): UserError {
  return new UserError(`GitHub answered ${reply.status} to ${reply.request} (${explanation(reply)}). ${advice(reply)}`);
}

function advice({ status, headers }: Reply): string {
  const needed = headers.get("x-accepted-github-permissions");
  if (status === 401)
    return "The credentials are wrong or have expired: renew the token, or check the App's id and key.";
  if (status === 403 && headers.has("x-github-sso"))
    return "Authorise the token for the organisation's single sign-on.";
  if (status === 403 && needed) return `Give the token this permission: ${needed}.`;
  if (status === 403) return "Run `hydraflow doctor` to see which permission is missing.";
  if (status === 404)
    return "Check that it exists, that `forge.repo` is right, and that the token can see the repository.";
  if (status >= 500) return "GitHub has a server error: try again later.";
  return "Fix that on GitHub, and try again.";
}

/** The body of a successful reply. Any other reply throws. */
export function bodyOf<T>(reply: Reply, schema: z.ZodType<T>): T {
  if (reply.status >= 400) throw refusal(reply);
  const parsed = schema.safeParse(reply.data);
  if (parsed.success) return parsed.data;
  const where = parsed.error.issues[0]?.path.join(".") || "the body";
  throw new UserError(
    `The answer to ${reply.request} is not GitHub's (see ${where}). A proxy may have answered in its place. If this lasts, check \`forge.api_url\`.`,
  );
}
