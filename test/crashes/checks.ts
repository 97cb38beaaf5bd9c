import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const CHECK = fileURLToPath(new URL("check.sh", import.meta.url));

export const CHECK_LOG = "checks.log";

/** A `check_command` that keeps its log in this folder. */
export const loggedCheck = (folder: string, trainSeconds: number) =>
  `sh '${CHECK}' '${join(folder, CHECK_LOG)}' ${trainSeconds}`;

export function readChecks(folder: string) {
  const file = join(folder, CHECK_LOG);
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line) => {
    const [what, machine, branch, top, ...added] = line.split(" ");
    return { passed: what === "passed", machine, ofTrain: branch === "train", top, added };
  });
}

/** How many batches have passed, and how many tips that half a batch had left. */
export function countTrains(folder: string) {
  const passes = readChecks(folder).filter(({ passed, ofTrain }) => passed && ofTrain);
  const batches = passes.filter(({ added }) => added.length > 0).length;
  return { batches, halfWayTips: passes.length - batches };
}

/**
 * Of the base's trees, oldest first, those that should have passed a check and have not. One is excused only if the
 * next is of the same batch. Otherwise it must have passed before anything on top of it did.
 */
export function uncheckedTrees(folder: string, trees: readonly string[]) {
  const passes = readChecks(folder).filter(({ passed }) => passed);
  return trees.filter((tree, index) => {
    const next = trees[index + 1];
    const own = passes.findIndex(({ top }) => top === tree);
    if (next === undefined) return own < 0;
    const ofNext = passes.findIndex(({ top, added }) => top === next || added.includes(next));
    const isInBatch = passes[ofNext]?.ofTrain && passes[ofNext].added.includes(tree);
    return !isInBatch && (own < 0 || own > ofNext);
  });
}

/** The arguments for git that list the trees of our merges, on a base that began with one commit. */
export const LIST_TREES = ["log", "--first-parent", "--min-parents=1", "--reverse", "--format=%T", "main"];
