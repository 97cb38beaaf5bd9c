import { type Found, findInstructions, mayHaveInstructions } from "./instruction-files/find.ts";
import { type Document, readWithImports } from "./instruction-files/read.ts";
import { describeScope, pathsNamedIn, type Scope, scopesHolding } from "./instruction-files/scope.ts";
import { lookupIn, type Tree, type TreeFile } from "./instruction-files/tree.ts";
import { cut } from "./text/format.ts";

/** What a run is about. */
export interface Focus {
  /** The files that the change touches so far. */
  changed: readonly string[];
  /** What has been written about the work, which may name paths. */
  text: string;
}

/** A file is for the whole repository, or for a part that is changed, that is named, or that is neither. */
const RELEVANCE = ["whole", "changed", "named", "other"] as const;
type Relevance = (typeof RELEVANCE)[number];

/** A file of the repository's own instructions for agents, such as AGENTS.md. */
export interface InstructionFile {
  path: string;
  /** The commit that it was read from, and the id of its content there. */
  commit: string;
  id: string;
  /** The folders and globs that it applies to, unless it is for the whole repository. */
  scope: readonly string[];
  relevance: Relevance;
  /** Absent where the file is only named. */
  text?: string;
  /** How many characters were cut from the end of the text. */
  charactersCut?: number;
}

/** In characters. The parts have room of their own, so that long general rules cannot crowd theirs out. */
const ROOM = { file: 32_000, whole: 80_000, parts: 60_000, other: 12_000 };
/** A file is named rather than cut to less than this. */
const SHORTEST_CUT = 2000;
/** Of each relevance. */
const MAX_FILES = 100;

/** The tree's instructions, the most relevant first, with as much of their text as a run should be given. */
export async function instructionsIn(tree: Tree, focus: Focus): Promise<InstructionFile[]> {
  if (!mayHaveInstructions(tree)) return [];
  const lookup = await lookupIn(tree);
  const isChanged = scopesHolding(focus.changed);
  const isNamed = scopesHolding(pathsNamedIn(focus.text, lookup));
  const relevanceOf = (scope: Scope): Relevance => {
    if (scope.folder === "" && scope.globs.length === 0) return "whole";
    return isChanged(scope) ? "changed" : isNamed(scope) ? "named" : "other";
  };

  const found = findInstructions(tree, lookup);
  // Where there are too many to include them all, those of other folders can be named without being read.
  const worthReading = ({ folder }: Found): boolean =>
    found.length <= MAX_FILES || relevanceOf({ folder, globs: [] }) !== "other";
  const toRead = found.filter(worthReading).map(({ file }) => file);
  const documents = await readWithImports(tree, lookup, toRead);

  const changedFiles = new Set(focus.changed);
  const uses = found.flatMap(({ file: start, folder, isRule }) => {
    const scope = { folder, globs: (isRule && documents.get(start)?.globs) || [] };
    const relevance = relevanceOf(scope);
    return withImports(start, documents).map((file): InstructionFile => {
      const isRewritten = relevance !== "whole" && changedFiles.has(file.path);
      return {
        ...{ path: file.path, commit: tree.commit, id: file.id, text: documents.get(file)?.text },
        scope: relevance === "whole" ? [] : describeScope(scope),
        relevance: isRewritten ? "changed" : relevance,
      };
    });
  });
  return withinLimits(withoutDuplicates(uses.filter(({ text }) => text !== "")));
}

function withImports(start: TreeFile, documents: ReadonlyMap<TreeFile, Document>): TreeFile[] {
  const files = new Set([start]);
  for (const file of files) for (const imported of documents.get(file)?.imports ?? []) files.add(imported);
  return [...files];
}

/** A text that is reached in several ways is given once, for all of their scopes. */
function withoutDuplicates(uses: readonly InstructionFile[]): InstructionFile[] {
  const byContent = new Map<string, { first: InstructionFile; scope: Set<string> }>();
  for (const use of RELEVANCE.flatMap((relevance) => uses.filter((use) => use.relevance === relevance))) {
    const content = use.text ?? use.id;
    const merged = byContent.get(content) ?? { first: use, scope: new Set() };
    byContent.set(content, merged);
    if (merged.first.relevance !== "whole") for (const place of use.scope) merged.scope.add(place);
  }
  return [...byContent.values()].map(({ first, scope }) => ({ ...first, scope: [...scope] }));
}

function withinLimits(files: readonly InstructionFile[]): InstructionFile[] {
  const those = (relevance: Relevance): InstructionFile[] => files.filter((file) => file.relevance === relevance);
  const changed = share(those("changed"), ROOM.parts);
  const named = share(those("named"), ROOM.parts - sizeOf(changed));
  const other = those("other");
  const othersAreSmall = other.length <= MAX_FILES && sizeOf(other) <= ROOM.other;
  return [
    ...share(those("whole"), ROOM.whole),
    ...changed,
    ...named,
    ...(othersAreSmall ? other : other.map(nameOnly)),
  ];
}

/** Fits the files in the room by cutting the longest, so that a long file never costs a short one its place. */
function share(files: readonly InstructionFile[], room: number): InstructionFile[] {
  const lengths = files.slice(0, MAX_FILES).map(({ text = "" }) => text.length);
  const limit = Math.min(Math.max(evenLimit(lengths, room), SHORTEST_CUT), ROOM.file);
  let left = room;
  return files.map((file, index) => {
    if (file.text === undefined) return file;
    const text = cut(file.text, limit);
    if (index >= MAX_FILES || text.length > left) return nameOnly(file);
    left -= text.length;
    return { ...file, text, charactersCut: file.text.length - text.length };
  });
}

/** The greatest length to which the texts can all be limited and still fit. */
function evenLimit(lengths: readonly number[], room: number): number {
  let left = room;
  for (const [index, length] of lengths.toSorted((one, other) => one - other).entries()) {
    const each = Math.floor(left / (lengths.length - index));
    if (length > each) return each;
    left -= length;
  }
  return room;
}

function nameOnly(file: InstructionFile): InstructionFile {
  return { ...file, text: undefined };
}

function sizeOf(files: readonly InstructionFile[]): number {
  return files.reduce((size, { text = "" }) => size + text.length, 0);
}
