import { anyOf } from "../domain/text/markdown.ts";

export interface Link {
  url: URL;
  /** The link's text, or an image's alternative text. It may be empty. */
  label: string;
}

export const UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";

const MARKDOWN = /\[(?<label>[^[\]\n]{0,200})\][(:][ \t]*<?(?<target>[^\s<>()[\]]+)/;
const TAG = /<(?:img|a|video)\s(?<attributes>[^<>]*)>/;
const BARE = /(?<bare>https?:\/\/[^\s"'<>()[\]`|]+)/;
const LINK = anyOf(MARKDOWN, TAG, BARE);

/** The web links in Markdown, in order. A relative one counts only where it is marked up, since logs are full of paths. */
export function linksIn(markdown: string, base: string): Link[] {
  return [...markdown.matchAll(LINK)].flatMap(({ groups = {} }) => {
    const { attributes = "", bare, label = attribute(attributes, "alt") } = groups;
    const target =
      groups.target ?? bare?.replace(/(?<![.,:;!?*_~])[.,:;!?*_~]+$/, "") ?? attribute(attributes, "src|href");
    const url = target !== "" && URL.canParse(target, base) ? new URL(target, base) : undefined;
    return url && /^https?:$/.test(url.protocol) ? [{ url, label: label.trim() }] : [];
  });
}

function attribute(attributes: string, name: string): string {
  const [, ...values] = new RegExp(`(?:^|\\s)(?:${name})=(?:"([^"]*)"|'([^']*)'|(\\S+))`, "i").exec(attributes) ?? [];
  return values.join("").replaceAll("&amp;", "&");
}
