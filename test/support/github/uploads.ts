// Attachments are outside GitHub's description. This follows what its users report, with an Enterprise Server's paths.
import { randomUUID } from "node:crypto";
import { extname } from "node:path";
import type { Repository, Site } from "./repository.ts";

const SIGNED_FOR_MS = 300_000;
const IMAGE = /\.(png|jpe?g|gif|webp)$/i;

export interface Upload {
  repo: Repository;
  name: string;
  bytes: Uint8Array;
  /** Of its link in a text. */
  path: string;
  /** Of its signed link. */
  stored: string;
}

/** Returns what the browser would put in the text. */
export function upload(repo: Repository, name: string, content: string | Uint8Array) {
  const { site } = repo;
  const uuid = randomUUID();
  const path = IMAGE.test(name)
    ? `/user-attachments/assets/${uuid}`
    : `/user-attachments/files/${site.nextId()}/${encodeURIComponent(name)}`;
  const stored = `/storage/user/1/files/${uuid}${extname(name)}`;
  site.uploads.push({ repo, name, bytes: Buffer.from(content), path, stored });
  const link = site.origin + path;
  return IMAGE.test(name) ? `![${name.replace(IMAGE, "")}](${link})` : `[${name}](${link})`;
}

const signed = (site: Site, { stored }: Upload) => `${site.origin}${stored}?v=1&jwt=${site.now() + SIGNED_FOR_MS}`;

/** Of the HTML there are only the images, since nothing else in it is read. */
export function htmlOf({ site }: Repository, body: string) {
  return site.uploads
    .filter(({ name, path }) => IMAGE.test(name) && body.includes(path))
    .map((image) => `<img src="${signed(site, image).replace("&", "&amp;")}" alt="Image">`)
    .join("");
}

/** `mayRead` says whether the request's token opens the links of a private repository. */
export function serveUpload(site: Site, url: URL, mayRead: (repo: Repository) => boolean) {
  const file = site.uploads.find(({ path, stored }) => [path, stored].includes(url.pathname));
  if (file?.path === url.pathname && (!file.repo.options.private || mayRead(file.repo))) {
    return Response.redirect(signed(site, file));
  }
  const isValid = file?.stored === url.pathname && Number(url.searchParams.get("jwt")) > site.now();
  return isValid ? new Response(file.bytes.slice()) : new Response("Not Found", { status: 404 });
}
