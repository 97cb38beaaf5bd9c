import { unescape as percentDecode } from "node:querystring";
import { linksIn, UUID } from "../links.ts";

/** An attachment as a text links it. */
export interface FileLink {
  /** On GitHub's own hosts, with no query. */
  url: string;
  /** A file's name, or else an image's alternative text, which seldom has an extension. */
  name: string;
  /** An image or a video has one, and its signed link has the same. */
  uuid?: string;
  /** The repository that the older form of link names, in lower case. */
  repo?: string;
}

const FILE = "files/\\d+/(?<name>[^/]+)";
const STORED = `user/\\d+/files/(?<uuid>${UUID})`;

/** The paths of attachments on the site, and on the hosts that serve only media. */
const PATHS = {
  site: [
    `user-attachments/assets/(?<uuid>${UUID})`,
    `user-attachments/${FILE}`,
    `storage/${STORED}`,
    `(?<repo>[\\w.-]+/[\\w.-]+)/assets/\\d+/(?<uuid>${UUID})`,
    `(?<repo>[\\w.-]+/[\\w.-]+)/${FILE}`,
  ],
  media: [`\\d+/\\d+-(?<uuid>${UUID})`, STORED],
};

function pathsAt({ origin }: URL, site: URL): readonly string[] {
  const media =
    site.host === "github.com"
      ? ["user-images.githubusercontent.com", "private-user-images.githubusercontent.com"]
      : [`media.${site.host}`];
  if (origin === site.origin) return PATHS.site;
  return media.some((host) => origin === `${site.protocol}//${host}`) ? PATHS.media : [];
}

function partsOf(url: URL, site: URL): Partial<Record<string, string>> | undefined {
  // A server may decode these, and then serve another path.
  if (/%2f|%5c/i.test(url.pathname)) return undefined;
  return pathsAt(url, site)
    .map((path) => new RegExp(`^/${path}(?<extension>\\.\\w+)?$`, "i").exec(url.pathname)?.groups)
    .find(Boolean);
}

export function fileLinksIn(markdown: string, site: URL): FileLink[] {
  return linksIn(markdown, site.href).flatMap(({ url, label }) => {
    const parts = partsOf(url, site);
    if (!parts) return [];
    const [uuid, repo] = [parts.uuid?.toLowerCase(), parts.repo?.toLowerCase()];
    const name = parts.name ? percentDecode(parts.name) : withExtension(label || `${uuid}`, parts.extension);
    // A signed link that was pasted into the text has expired.
    const isPasted = url.host.startsWith("private-user-images.");
    const address = isPasted ? `${site.origin}/user-attachments/assets/${uuid}` : url.origin + url.pathname;
    return [{ url: address, name, uuid, repo }];
  });
}

/** The signed link for an image in a text's HTML. Its author can put any link there, so only GitHub's own count. */
export function signedLinkIn(html: string, uuid: string, site: URL): { url: string; extension?: string } | undefined {
  for (const { url } of linksIn(html, site.href)) {
    const parts = url.search === "" ? undefined : partsOf(url, site);
    if (parts?.uuid?.toLowerCase() === uuid) return { url: url.href, extension: parts.extension };
  }
  return undefined;
}

export function withExtension(name: string, extension = ""): string {
  return name.toLowerCase().endsWith(extension.toLowerCase()) ? name : name + extension;
}
