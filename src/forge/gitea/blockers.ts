import { z } from "zod";
import { type ForgeBlocker, HIDDEN_BLOCKER } from "../../domain/issue.ts";
import { nameOf } from "../../domain/rules/blockers.ts";
import type { Client } from "./client.ts";
import { listOf } from "./schemas.ts";

/** One that the account may not read is listed with every field empty, its state too. */
const blockerSchema = z.object({
  id: z.number(),
  number: z.number(),
  state: z.string(),
  repository: z.object({ full_name: z.string() }).nullish(),
});

/** There are none where the repository has dependencies turned off. */
export async function readBlockers(client: Client, number: number): Promise<ForgeBlocker[]> {
  const listed = await client.list(`/issues/${number}/dependencies`, listOf(blockerSchema), { optional: true });
  const visible = listed.flatMap(({ number, state, repository }): ForgeBlocker[] => {
    if (!repository || number === 0) return [];
    const elsewhere = repository.full_name.toLowerCase() !== client.options.repo.toLowerCase();
    return [{ number, state: state === "closed" ? state : "open", ...(elsewhere && { repo: repository.full_name }) }];
  });
  return visible.length < listed.length ? [...visible, HIDDEN_BLOCKER] : visible;
}

/** Why Gitea will not merge the pull request, if its dependencies are the reason. */
export async function explainBlocked(client: Client, number: number): Promise<string | undefined> {
  const names = (await readBlockers(client, number))
    .filter(({ state }) => state === "open")
    .map((blocker) => (blocker === HIDDEN_BLOCKER ? "an issue that this account cannot see" : nameOf(blocker)));
  if (names.length === 0) return undefined;
  return `The pull request depends on ${names.join(", ")}. Close what it depends on, or remove it under Dependencies on the pull request's page.`;
}
