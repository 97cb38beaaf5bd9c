import type { FileTree } from "../../../domain/commands/file-tree.ts";
import type { Commits } from "../../../domain/proof/experiments.ts";
import { type TestChange, testChangesIn } from "../../../domain/proof/test-changes.ts";
import type { Step } from "../../step/step.ts";
import { differingFiles } from "./agent-edits.ts";

export interface ChangeFacts {
  changes: readonly TestChange[];
  /** It changes nothing but files in `test_paths`. */
  onlyTests: boolean;
  basePaths: readonly string[];
  /** By path, the id of each file with the change. */
  headFiles: ReadonlyMap<string, string>;
}

/** The rules read files as they go, so they are run until they ask for none that has yet to be loaded. */
export async function readChange({ repository, settings }: Step, { base, head }: Commits): Promise<ChangeFacts> {
  const [baseFiles, headFiles] = [await repository.listFiles(base), await repository.listFiles(head)];
  const changed = differingFiles(baseFiles, headFiles);
  const wanted: (() => Promise<void>)[] = [];
  const treeOf = (commit: string, files: ReadonlyMap<string, string>): FileTree => {
    const texts = new Map<string, string>();
    const read = (path: string): string => {
      if (files.has(path) && !texts.has(path)) {
        texts.set(path, "");
        wanted.push(async () => void texts.set(path, (await repository.readFile(commit, path)) ?? ""));
      }
      return texts.get(path) ?? "";
    };
    return { paths: [...files.keys()], read };
  };
  const diff = { before: treeOf(base, baseFiles), after: treeOf(head, headFiles), changed };
  let changes = testChangesIn(diff, settings);
  while (wanted.length > 0) {
    for (const load of wanted.splice(0)) await load();
    changes = testChangesIn(diff, settings);
  }
  const onlyTests = changes.filter(({ inTestPaths }) => inTestPaths).length === changed.length;
  return { changes, onlyTests, basePaths: diff.before.paths, headFiles };
}
