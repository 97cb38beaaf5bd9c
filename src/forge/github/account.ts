import { z } from "zod";
import { UserError } from "../../domain/errors.ts";
import { ACTIONS_ACCOUNT } from "../../domain/forges.ts";
import type { Client } from "./client.ts";

/** Whom the credentials act as. */
export interface Account {
  login: string;
  kind: "user" | "app" | "actions";
}

const named = z.object({ login: z.string() });

export async function readAccount(client: Client): Promise<Account> {
  const credentials = await client.credentials();
  if (credentials.app) return { login: await credentials.app.login(), kind: "app" };
  // This prefix marks an installation's token, which `GET /user` refuses.
  if (!(await credentials.token()).startsWith("ghs_")) {
    return { login: (await client.get("/user", named)).login, kind: "user" };
  }
  const answer = await client.graphql("query { viewer { login } }", {}, z.object({ viewer: named }));
  if ("error" in answer) {
    throw new UserError(
      `GitHub does not say whose the token from ${credentials.source} is (${answer.error}). If this lasts, set HYDRAFLOW_APP_ID and HYDRAFLOW_APP_KEY.`,
    );
  }
  // REST always gives a bot's login with this ending, and GraphQL only in places.
  const login = answer.data.viewer.login.replace(/(\[bot\])?$/, "[bot]");
  return { login, kind: login === ACTIONS_ACCOUNT ? "actions" : "app" };
}
