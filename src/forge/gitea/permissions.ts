import { z } from "zod";
import { LastingError } from "../../domain/errors.ts";
import { type Client, parse } from "./client.ts";
import { listOf, userSchema } from "./schemas.ts";

export const SET_THE_LIST =
  "Set human_steering_authorized_users, or make the token's account an admin of the repository.";

const WRITING = ["write", "admin", "owner"];
const permissionSchema = z.object({ permission: z.string() });
const teamSchema = z.object({
  id: z.number(),
  permission: z.string(),
  units_map: z.record(z.string(), z.string()).nullish(),
});

/** Empty if a user, not an organisation, owns the repository. */
export async function readTeams(client: Client): Promise<{ id: number; writes: boolean }[]> {
  const reply = await client.send("GET", "/teams");
  if (reply.status === 400 || reply.status === 405) return [];
  return parse(reply, listOf(teamSchema)).map(({ id, permission, units_map }) => ({
    id,
    writes: ["admin", "owner"].includes(permission) || WRITING.includes(units_map?.["repo.code"] ?? "none"),
  }));
}

/**
 * Only an admin may read another's permission. Anyone may read who can be assigned: the owner, collaborators who can
 * write, and members of the repository's teams, even of those that only read.
 */
export async function canWrite(client: Client, login: string): Promise<boolean> {
  const name = encodeURIComponent(login);
  const reply = await client.send("GET", `/collaborators/${name}/permission`);
  const permission = [403, 404].includes(reply.status) ? undefined : parse(reply, permissionSchema).permission;
  if (permission !== undefined && WRITING.includes(permission)) return true;

  const assignable = await client.get("/assignees", listOf(userSchema));
  if (!assignable.some((user) => user.login.toLowerCase() === login.toLowerCase())) return false;
  const teams = await readTeams(client);
  if (teams.every((team) => team.writes)) return true;

  // The permission above ignores a team's per-unit rights, such as write access to code only.
  for (const { id } of teams.filter((team) => team.writes)) {
    const member = await client.send("GET", `~/teams/${id}/members/${name}`);
    if (![403, 404].includes(member.status) && parse(member, userSchema)) return true;
  }
  // A 404 above means "not a member" only if Gitea is not giving one to everything.
  await client.assertRepositoryAnswers();
  if (permission !== undefined) return false;
  throw new LastingError(
    `Gitea does not tell this token whether ${login} may write to the repository. ${SET_THE_LIST}`,
  );
}
