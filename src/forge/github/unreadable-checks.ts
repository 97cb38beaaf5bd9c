import { z } from "zod";
import type { Check } from "../../domain/pull-request.ts";
import type { Client } from "./client.ts";
import { readPull } from "./pull-requests.ts";
import { listedPull } from "./schemas.ts";

/** `unstable` means that some check is failing or unfinished, and `unknown` may yet turn out so. */
const IN_DOUBT = ["unstable", "unknown"];

/** What a token without the Checks API can tell of other Apps' check runs: only what the pull request says of them all. */
export async function unreadableChecks(client: Client, commit: string): Promise<Check> {
  const pulls = await client.list(`${client.root}/commits/${commit}/pulls`, z.array(listedPull));
  const open = pulls.find(({ state, head }) => state === "open" && head.sha === commit);
  const state = open ? (await readPull(client, open.number)).mergeable_state : "unknown";
  return {
    ...{ id: `unreadable:${commit}`, name: "checks that this token cannot read", unreadable: true },
    state: IN_DOUBT.includes(state) ? "pending" : "skipped",
  };
}
