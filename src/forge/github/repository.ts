import { z } from "zod";
import { MINUTE } from "../../http/retry.ts";
import { gitEnvironment } from "../git-credentials.ts";
import { Memo } from "../memo.ts";
import { type Account, readAccount } from "./account.ts";
import type { Client } from "./client.ts";
import { bodyOf } from "./errors.ts";
import { type RawRepository, repository } from "./schemas.ts";

/** Facts that rarely change. They are cached by time, since the repository's ETag changes with every push and new issue. */
export class Repository {
  readonly #client: Client;
  readonly #details: Memo<RawRepository>;
  readonly #account: Memo<Account>;
  readonly #writers: Memo<boolean>;

  constructor(client: Client) {
    const { clock } = client.options;
    this.#client = client;
    this.#details = new Memo(clock, 60 * MINUTE);
    this.#account = new Memo(clock, Number.POSITIVE_INFINITY);
    this.#writers = new Memo(clock, 5 * MINUTE);
  }

  details(): Promise<RawRepository> {
    return this.#details.get("", () => this.#client.get(this.#client.root, repository));
  }

  /** Replaces the cached details with ones that were just read. */
  remember(details: RawRepository): RawRepository {
    this.#details.clear();
    void this.#details.get("", async () => details);
    return details;
  }

  forgetDetails(): void {
    this.#details.clear();
  }

  async account(): Promise<Account> {
    const { app, token } = await this.#client.credentials();
    // A new login of `gh` may be another person's.
    return this.#account.get(app ? "" : await token(), () => readAccount(this.#client));
  }

  canWrite(login: string): Promise<boolean> {
    return this.#writers.get(login.toLowerCase(), async () => {
      // GitHub says `none` for every App. Ours can write, but any workflow can act as the Actions token's account.
      const own = login.endsWith("[bot]") ? await this.account() : undefined;
      if (own?.login === login) return own.kind === "app";
      const reply = await this.#client.confirmNotFound(() => this.#client.fetch(this.permissionPath(login)));
      if (reply.status === 404) return false;
      // The role `maintain`, and custom roles, are reported here as the base role that they build on.
      const { permission } = bodyOf(reply, z.object({ permission: z.string() }));
      return permission === "admin" || permission === "write";
    });
  }

  permissionPath(login: string): string {
    return `${this.#client.root}/collaborators/${encodeURIComponent(login)}/permission`;
  }

  async gitAddress(): Promise<{ url: string; env: Record<string, string> }> {
    const credentials = await this.#client.credentials();
    // Git cannot renew a token that was revoked early. This request, which costs no quota, does.
    if (credentials.renewable) await this.#client.call({ method: "GET", path: "/rate_limit" });
    const url = (await this.details()).clone_url;
    return { url, env: gitEnvironment(url, "x-access-token", await credentials.token(), this.#client.options.env) };
  }
}
