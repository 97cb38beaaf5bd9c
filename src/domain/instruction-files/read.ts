import { posix } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { withoutComments } from "../people/comment-text.ts";
import { anyOf, CODE_SPAN, splitAtFences } from "../text/markdown.ts";
import type { Lookup, Tree, TreeFile } from "./tree.ts";

export interface Document {
  /** Empty where there is nothing to tell: the file is blank or binary, or only imports others. */
  text: string;
  /** The `paths` of its front matter. */
  globs: readonly string[];
  imports: readonly TreeFile[];
}

const MAX_HOPS = 5;

const FRONT_MATTER = /^---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)/s;
/** An `@` within a word, as in an e-mail address, is none. A space in the path has a backslash before it. */
const IMPORT = /(?<![^\s(["'*_])@((?:\\ |\S){1,500})/g;
const CODE = anyOf(CODE_SPAN);
const INDENTED = /^(?: {4}|\t)/;
const LIST_ITEM = /^ *(?:[-*+]|\d+[.)])\s/m;
/** A comma between braces is part of its glob. */
const GLOB_IN_LIST = /(?:\{[^{}]*\}|[^,])+/g;

const frontMatterSchema = z.object({
  paths: z
    .union([z.string().transform((list) => list.match(GLOB_IN_LIST) ?? []), z.array(z.string())])
    .pipe(z.array(z.string().trim().max(1000))),
});

/** Reads these files and what they import, with one read for each hop. A file too large or too far away has no entry. */
export async function readWithImports(
  tree: Tree,
  lookup: Lookup,
  files: readonly TreeFile[],
): Promise<ReadonlyMap<TreeFile, Document>> {
  const documents = new Map<TreeFile, Document>();
  let unread = files;
  for (let hops = 0; hops <= MAX_HOPS && unread.length > 0; hops++) {
    const texts = await tree.read(unread.map((file) => file.id));
    for (const file of new Set(unread)) {
      const text = texts.get(file.id);
      if (text !== undefined) documents.set(file, parseDocument(file.path, text, lookup));
    }
    unread = unread.flatMap((file) => documents.get(file)?.imports ?? []).filter((file) => !documents.has(file));
  }
  return documents;
}

function parseDocument(path: string, saved: string, { fileAt }: Lookup): Document {
  if (saved.includes("\0")) return { text: "", globs: [], imports: [] };
  const text = saved.replace(/\r\n?/g, "\n").trimEnd();
  const [frontMatter = "", yaml = ""] = FRONT_MATTER.exec(text) ?? [];
  const body = text.slice(frontMatter.length);

  // A name that is no file of the repository, such as a package or a person, is only text.
  const imported = (written: string): TreeFile | undefined => {
    if (/^[/~]/.test(written)) return undefined;
    const name = `${posix.dirname(path)}/${written.replaceAll("\\ ", " ")}`;
    return fileAt(name) ?? fileAt(name.replace(/#[^/]*$|[.,;:!?)\]"'*_]+$/, ""));
  };
  const imports = [...proseOf(body).matchAll(IMPORT)].flatMap(([, written = ""]) => imported(written) ?? []);
  const rest = body.replace(IMPORT, (whole, written: string) => (imported(written) ? "" : whole));
  return { text: /[^\s*-]/.test(rest) ? text : "", globs: globsIn(yaml), imports: [...new Set(imports)] };
}

/** The text without its code and comments. */
function proseOf(markdown: string): string {
  const blocks = splitAtFences(markdown).flatMap(({ text, fence }) => (fence ? [] : text.split(/\n(?:[ \t]*\n)+/)));
  let inList = false;
  const prose = blocks.filter((block) => {
    // After a list item, an indent continues the item and is not code.
    if (INDENTED.test(block)) return inList;
    inList = LIST_ITEM.test(block);
    return true;
  });
  return withoutComments(prose.join("\n\n")).replace(CODE, " ");
}

/** Broken front matter narrows nothing: a rule that is given too widely does less harm than one that is lost. */
function globsIn(yaml: string): string[] {
  try {
    const globs = frontMatterSchema.parse(parse(yaml, { logLevel: "error" })).paths.filter(Boolean);
    const matchesAll = globs.every((glob) => /^\*\*(?:\/\*)?$|^!/.test(glob));
    return matchesAll ? [] : globs;
  } catch {
    return [];
  }
}
