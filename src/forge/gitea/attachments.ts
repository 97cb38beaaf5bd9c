import { z } from "zod";
import { once } from "../../domain/async.ts";
import { type IssueText, MAX_ATTACHMENT_BYTES, TOO_LARGE } from "../../domain/attachments.ts";
import { UserError } from "../../domain/errors.ts";
import type { Forge, ListedAttachment } from "../../ports/forge.ts";
import { download } from "../download.ts";
import { linksIn, UUID } from "../links.ts";
import { Memo } from "../memo.ts";
import type { Client } from "./client.ts";
import { assetSchema, type GiteaAsset, listOf } from "./schemas.ts";

const ATTACHMENT_PATH = new RegExp(`/attachments/(${UUID})$`, "i");

/** An issue or a comment. */
const holderSchema = z.object({ id: z.number(), assets: listOf(assetSchema) });
const issueSchema = holderSchema.extend({ html_url: z.url(), comments: z.number() });

type OwnAsset = GiteaAsset & { comment?: number };

export function createAttachments(client: Client): Pick<Forge, "listAttachments"> {
  /** ROOT_URL may be out of this machine's reach, and the token is for the API's host alone. */
  const site = (client.options.apiUrl ?? "").replace(/\/api\/v1\/*$/, "");
  /** A file never moves, so each is looked for once, and a dead link too. */
  const inRepository = new Memo<boolean>(client.options.clock, Number.POSITIVE_INFINITY);

  /** Only the id is taken from a link, so no text can choose the path that is asked for. */
  function linkedIn(body: string, page: string): { uuid: string; label: string }[] {
    const hosts = [page, site].map((address) => new URL(address).host);
    return linksIn(body, page).flatMap(({ url, label }) => {
      const uuid = ATTACHMENT_PATH.exec(url.pathname)?.[1]?.toLowerCase();
      return uuid && hosts.includes(url.host) ? [{ uuid, label }] : [];
    });
  }

  function fetchFile(uuid: string, withToken: boolean, signal?: AbortSignal): Promise<Uint8Array> {
    return download(client.options, {
      url: `${site}/attachments/${uuid}`,
      authorization: withToken ? `token ${client.token()}` : undefined,
      whyRefused: withToken
        ? "It may have been deleted, or a proxy may let only /api through."
        : "It is not public, and not attached to an issue of this repository.",
      signal,
    });
  }

  async function readOwn({ uuid, size }: GiteaAsset, signal?: AbortSignal): Promise<Uint8Array> {
    if (size > MAX_ATTACHMENT_BYTES) throw new UserError(TOO_LARGE);
    const bytes = await fetchFile(uuid, true, signal);
    if (bytes.length === size) return bytes;
    throw new UserError(`${bytes.length} bytes came in place of its ${size}. A proxy may have answered for Gitea.`);
  }

  /** Gitea gives the token the files of any repository that it can read, so it is sent only for this one's. */
  async function readLinked(uuid: string, scan: () => Promise<Set<string>>, signal?: AbortSignal): Promise<Uint8Array> {
    // The scan outlasts `signal`, so that the next run has the answer of one that took too long.
    const isOurs = await inRepository.get(uuid, async () => (await scan()).has(uuid));
    return fetchFile(uuid, isOurs, signal);
  }

  return {
    async listAttachments(number: number, texts: readonly IssueText[]): Promise<ListedAttachment[]> {
      const issue = await client.get(`/issues/${number}`, issueSchema);
      const comments = issue.comments > 0 ? await client.list(`/issues/${number}/comments`, listOf(holderSchema)) : [];
      const own: OwnAsset[] = [
        ...issue.assets,
        ...comments.flatMap(({ id, assets }) => assets.map((asset) => ({ ...asset, comment: id }))),
      ];
      const links = texts.map(({ body }) => linkedIn(body, issue.html_url));
      const linked = new Set(links.flat().map(({ uuid }) => uuid));
      const others = [...linked].filter((uuid) => !own.some((asset) => asset.uuid === uuid));
      const scan = once(() => findInRepository(client, others));

      // A file goes with the first text that links it, or else with the one that it is attached to.
      const files = new Map<string, ListedAttachment>();
      for (const [index, { comment }] of texts.entries()) {
        const unlinked = own.filter((asset) => asset.comment === comment && !linked.has(asset.uuid));
        for (const { uuid, label } of [...(links[index] ?? []), ...unlinked.map(({ uuid }) => ({ uuid, label: "" }))]) {
          if (files.has(uuid)) continue;
          const asset = own.find((each) => each.uuid === uuid);
          const at = asset?.comment === comment ? asset?.created_at : undefined;
          const read = (signal?: AbortSignal): Promise<Uint8Array> =>
            asset ? readOwn(asset, signal) : readLinked(uuid, scan, signal);
          files.set(uuid, { name: asset?.name ?? (label || uuid), comment, at, size: asset?.size, read });
        }
      }
      return [...files.values()];
    },
  };
}

/** No request says where a file belongs, so this looks through the repository's issues and then its comments. */
async function findInRepository(client: Client, uuids: readonly string[]): Promise<Set<string>> {
  const found = new Set<string>();
  for (const path of ["/issues?state=all", "/issues/comments"]) {
    for await (const { items } of client.pages(path, listOf(holderSchema))) {
      for (const { uuid } of items.flatMap(({ assets }) => assets)) if (uuids.includes(uuid)) found.add(uuid);
      if (found.size === uuids.length) return found;
    }
  }
  return found;
}
