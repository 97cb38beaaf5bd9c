import type { z } from "zod";
import { LastingError } from "../../domain/errors.ts";
import { type Client, DENIAL_MS, firstPage, PAGE_SIZE } from "./client.ts";
import { bodyOf, explanation } from "./errors.ts";

// A fine-grained token cannot call the Checks API, and the Actions permission is optional. Either of them will do.

type Api = "checks" | "actions";

/** Until when each API counts as denied. Each refusal costs quota, and each commit has its own addresses. */
const denials = new WeakMap<Client, Partial<Record<Api, { until: number; isAbsent: boolean }>>>();

/** Undefined if the token lacks the permission. Any other refusal throws. */
export async function listIfPermitted<T>(
  client: Client,
  api: Api,
  path: string,
  schema: z.ZodType<T[]>,
): Promise<T[] | undefined> {
  const now = client.options.clock.now();
  if ((denials.get(client)?.[api]?.until ?? 0) > now) return undefined;
  const reply = await client.confirmNotFound(() => client.fetch(firstPage(path)));
  // An Enterprise Server may have no Actions at all.
  const isAbsent = api === "actions" && reply.status === 404;
  if (isAbsent || (reply.status === 403 && /not accessible/i.test(explanation(reply)))) {
    denials.set(client, { ...denials.get(client), [api]: { until: now + DENIAL_MS, isAbsent } });
    return undefined;
  }
  const items = bodyOf(reply, schema);
  return items.length < PAGE_SIZE ? items : client.list(path, schema);
}

/** Whether the last list of workflow runs was refused because the server has no Actions, which no permission mends. */
export function hasNoActions(client: Client): boolean {
  return denials.get(client)?.actions?.isAbsent === true;
}

/** Both are asked afresh at the next try, so that the error ends as soon as one is granted. */
export function refuseWithoutAccess(client: Client): never {
  denials.delete(client);
  throw new LastingError(
    "GitHub lets this token read neither check runs nor workflow runs, so it cannot tell whether CI has passed. " +
      "Give it the permission Actions (read), and an App Checks (read) as well.",
  );
}
