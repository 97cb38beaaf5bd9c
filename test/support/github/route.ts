import type { Accounts, Caller } from "./accounts.ts";
import type { Repository } from "./repository.ts";

export interface Call {
  /** Reading it answers 404 where the path names no repository that the caller can see. */
  readonly repo: Repository;
  accounts: Accounts;
  caller: Caller;
  login: string;
  /** From the path and the query. */
  params: Record<string, string | undefined>;
  /** Already checked against the description. */
  body: ReturnType<typeof JSON.parse>;
  /** Whether the media type asks for `body_html`. */
  wantsHtml: boolean;
  /** Cuts out the page that was asked for, and sets the `Link` header. */
  page<T>(items: T[]): T[];
  headers: Record<string, string>;
}

export interface Route {
  /** As in the description: `GET /repos/{owner}/{repo}`. */
  name: string;
  /** The permission of a fine-grained token, such as `issues=write`; `jwt` for the App itself. */
  needs: string;
  status: number;
  handle(call: Call): unknown;
}

/** `~` stands for `/repos/{owner}/{repo}`. */
export const route = (name: string, needs: string, status: number, handle: Route["handle"]): Route => ({
  name: name.replace("~", "/repos/{owner}/{repo}"),
  needs,
  status,
  handle,
});
