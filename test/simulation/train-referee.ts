import { isFlawed } from "./faults.ts";
import type { Pull } from "./model-forge.ts";
import type { Files } from "./model-git.ts";
import type { World } from "./world.ts";

/** The referee's eye on the base: what lands there, and whether it has been checked. */
export class TrainReferee {
  readonly #world: World;
  readonly #passed = new Set<string>();
  /** The stacks that have passed. */
  readonly #stacks: { bottom: Files; top: Files }[] = [];
  /** The latest commit that the pipeline put on the base, and the trees that have been checked since. */
  #left?: { issue: number; commit: string; ranOn: Set<string> };

  constructor(world: World) {
    this.#world = world;
  }

  /** The commits from `from` up to `to`, on a line of history. */
  #line(from: string, to: string) {
    const { git } = this.#world;
    return [...git.at(to).ancestors].filter((commit) => git.contains(commit, from)).sort();
  }

  checkEnds(commit: string, passed: boolean) {
    const tree = this.#world.git.treeOf(commit);
    if (passed) this.#passed.add(tree);
    this.#left?.ranOn.add(tree);
  }

  stackEnds({ commit, base }: { commit: string; base: string }, passed: boolean) {
    const { git, settings, tally, referee } = this.#world;
    const size = this.#line(base, commit).length - 1;
    referee.expect(size <= (settings.merge_batch ?? 0), 0, "a batch was larger than merge_batch");
    referee.expect(size === 0 || !this.#isUnchecked(), 0, "a batch was stacked on a tip that was left unchecked");
    tally[commit === base ? "tips checked after half a batch" : passed ? "green batches" : "red batches"]++;
    if (passed) this.#stacks.push({ bottom: git.at(base).files, top: git.at(commit).files });
  }

  /** Whether this step is on the way up a stack that has passed. Its members may land in another order. */
  wasStacked(before: string, after: string) {
    const [from, to] = [before, after].map((commit) => this.#world.git.at(commit).files);
    return this.#stacks.some(({ bottom, top }) =>
      Object.keys({ ...bottom, ...top, ...from, ...to }).every(
        (path) => to[path] === top[path] || (to[path] === bottom[path] && from[path] === bottom[path]),
      ),
    );
  }

  /** If someone has pushed since, a check of their commit does as well. */
  #isUnchecked() {
    const { git } = this.#world;
    const left = this.#left;
    const isChecked = (tree: string) => this.#passed.has(tree) || left?.ranOn.has(tree);
    return left !== undefined && !this.#line(left.commit, git.base).map(git.treeOf).some(isChecked);
  }

  /** `after` has the files that the merge is about to give the base. One that was `tried` alone is of no batch. */
  merges({ issue }: Pull, after: string, tried: boolean) {
    const { git, referee } = this.#world;
    // Pushes that undo each other leave the same files, so the batch's check still holds.
    const isAsLeft = this.#left !== undefined && git.treeOf(this.#left.commit) === git.treeOf(git.base);
    const goesOn = !tried && isAsLeft && this.wasStacked(git.base, after);
    referee.expect(goesOn || !this.#isUnchecked(), issue, "it was merged onto a tip that was left unchecked");
  }

  merged({ issue }: Pull) {
    this.#left = { issue, commit: this.#world.git.base, ranOn: new Set() };
  }

  /** What must hold after every step. */
  inspect() {
    const { git, remote, referee } = this.#world;
    if (remote || !this.#left) return;
    const { issue, commit } = this.#left;
    referee.expect(
      this.#passed.has(git.treeOf(commit)),
      issue,
      "the local forge was left at a tip that has not passed",
    );
    this.#left = undefined;
  }

  unsettled(inboxHasBase: boolean) {
    const { git } = this.#world;
    if (this.#isUnchecked()) return [`#${this.#left?.issue}: its merge left a tip that was never checked`];
    const isRed = this.#left?.commit === git.base && isFlawed(git.at(git.base).files, "check");
    return isRed && !inboxHasBase ? [`#${this.#left?.issue}: its merge left a red tip, and nobody was told`] : [];
  }
}
