import { z } from "zod";
import type { Attachment, IssueText } from "../../domain/attachments.ts";
import { MINUTE } from "../../http/retry.ts";
import type { Forge } from "../../ports/forge.ts";
import { download } from "../download.ts";
import { Memo } from "../memo.ts";
import { type FileLink, fileLinksIn, signedLinkIn, withExtension } from "./attachment-links.ts";
import type { Client } from "./client.ts";
import { bodyOf } from "./errors.ts";
import type { Repository } from "./repository.ts";
import { text } from "./schemas.ts";
import { siteOf } from "./transport.ts";

const rendered = z.object({ id: z.number(), body_html: text });

export function createAttachments(client: Client, repository: Repository): Pick<Forge, "listAttachments"> {
  const { options } = client;
  // A signed link lasts five minutes.
  const pages = new Memo<string>(options.clock, MINUTE);
  const extensions = new Memo<string | undefined>(options.clock, Number.POSITIVE_INFINITY);
  const site = siteOf(options);

  async function signedLink(number: number, from: IssueText, uuid: string): Promise<ReturnType<typeof signedLinkIn>> {
    const path = `${client.root}/issues/${from.comment === undefined ? number : `comments/${from.comment}`}`;
    const html = await pages.get(`${path} ${from.body}`, async () => {
      // With no ETag, since a cached answer has links that have expired.
      const reply = await client.call({ method: "GET", path, accept: "application/vnd.github.html+json" });
      return reply.status === 404 || reply.status === 410 ? "" : bodyOf(reply, rendered).body_html;
    });
    return signedLinkIn(html, uuid, site);
  }

  /** A public repository's files need no token, and with one a link could reach those of a private repository. */
  async function needsToken({ url, repo }: FileLink): Promise<boolean> {
    if (new URL(url).origin !== site.origin) return false;
    const { full_name, private: isPrivate } = await repository.details();
    return isPrivate && (repo === undefined || repo === full_name.toLowerCase());
  }

  async function read(number: number, from: IssueText, link: FileLink, signal?: AbortSignal): Promise<Uint8Array> {
    const signed = link.uuid && (await signedLink(number, from, link.uuid));
    const whyRefused = "It may have been deleted, or belong to another repository.";
    if (signed) return download(options, { url: signed.url, whyRefused, signal });
    if (!(await needsToken(link))) return download(options, { url: link.url, whyRefused, signal });
    return download(options, {
      url: link.url,
      authorization: `Bearer ${await (await client.credentials()).token()}`,
      whyRefused: "GitHub may give a private repository's files only to a classic token. Paste what matters as text.",
      signal,
    });
  }

  return {
    async listAttachments(number: number, texts: readonly IssueText[]): Promise<Attachment[]> {
      const files = new Map<string, Attachment>();
      for (const from of texts) {
        for (const link of fileLinksIn(from.body, site)) {
          const { uuid, url } = link;
          if (files.has(uuid ?? url)) continue;
          const extension =
            uuid && (await extensions.get(uuid, async () => (await signedLink(number, from, uuid))?.extension));
          const name = withExtension(link.name, extension);
          files.set(uuid ?? url, { name, comment: from.comment, read: (signal) => read(number, from, link, signal) });
        }
      }
      return [...files.values()];
    },
  };
}
