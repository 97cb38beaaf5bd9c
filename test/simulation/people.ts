import { SELF } from "./model-forge.ts";
import type { World } from "./world.ts";

const LABELS = ["find", "plan", "ready", "review", "hitl"].map((name) => `hydraflow-${name}`);
const DIRECTIVES = [
  "/pause",
  "/resume",
  "/abort",
  "/approve",
  "/choose B",
  "/redo plan",
  "/redo implement",
  "/redo triage",
  "/revert",
];
const ANSWERS: Record<string, string> = { choice: "A", answer: "Like so.", author: "Here you are." };

/** The maintainer may share the pipeline's account. */
const maintainerOf = ({ sharedAccount }: World) => (sharedAccount ? SELF : "maintainer");

export function say(world: World, number: number, body: string) {
  world.referee.personSays(number, world.forge.comment(maintainerOf(world), number, body), body);
}

export function push({ git, forge }: World, branch: string, path: string) {
  const head = git.branches.get(branch);
  if (head) git.setBranch(branch, git.commit({ ...git.at(head).files, [path]: `by hand ${forge.nextId()}` }, [head]));
}

/** Somebody does one thing to one issue. */
export function meddle(world: World) {
  const { random, forge, referee, store, trace } = world;
  const { number, labels, state } = random.pick(forge.issues());
  const who = maintainerOf(world);
  const pull = forge.openPull(number);
  const respond = () => {
    const cause = store.summaries.get(number)?.waiting?.for ?? "";
    say(world, number, ANSWERS[cause] ?? (cause.endsWith("approval") ? "/approve" : "/resume"));
  };
  const review = (verdict: "approved" | "changes") => {
    const body = verdict === "changes" ? "See above." : "";
    pull?.reviews.push({ ...forge.written("maintainer", body), state: verdict, commit: pull.head });
  };

  const acts = {
    respond,
    respondAgain: respond,
    respondOnceMore: respond,
    direct: () => say(world, number, random.pick(DIRECTIVES)),
    directAgain: () => say(world, number, random.pick(DIRECTIVES)),
    steer: () => say(world, number, `/steer guidance-${forge.nextId()}-end`),
    heckle: () => forge.comment("outsider", number, random.pick(["/abort outsider-words", "outsider-words"])),
    edit: () => forge.edit(number, { body: `Edited ${forge.nextId()}.` }),
    relabel() {
      const label = random.pick(LABELS);
      const old = labels.filter((other) => other !== label && LABELS.includes(other));
      const [removeFirst, remove] = [random.chance(0.3), random.chance(0.6)];
      for (const other of removeFirst ? old : []) forge.label(who, number, other, false);
      forge.label(who, number, label, true);
      for (const other of remove ? old : []) forge.label(who, number, other, false);
      referee.personMoves(number);
    },
    unlabel() {
      for (const label of labels.filter((other) => LABELS.includes(other))) forge.label(who, number, label, false);
      referee.personMoves(number);
    },
    closeOrReopen() {
      forge.setState(who, number, state === "open" ? "closed" : "open");
      referee.personMoves(number);
    },
    pushToBranch: () => push(world, `hydraflow/issue-${number}`, "by-hand"),
    pushToBase: () => push(world, "main", random.pick(["shared", "elsewhere"])),
    review: () => review(random.pick(["approved", "changes"] as const)),
    endPull: () => pull && (random.chance(0.5) ? forge.land(pull) : forge.endPull(pull, "closed")),
  };
  const [name, act] = random.pick(Object.entries(acts));
  trace(`#${number} a person: ${name}`);
  referee.reverts.touches(number);
  act();
}

/** Somebody names an issue's blocker, which may not exist or close a cycle, or teaches a lesson. */
export function organise({ forge, referee, trace }: World, random: World["random"]) {
  const { number } = random.pick(forge.issues().filter(({ isPullRequest }) => !isPullRequest));
  const blocker = random.pick([...forge.issues().map((issue) => issue.number), 99]);
  trace(`#${number} a person organises`);
  referee.reverts.touches(number);
  if (random.chance(0.3)) forge.comment("maintainer", number, `/remember lesson-${forge.nextId()}`);
  else forge.edit(number, { body: `Blocked by #${blocker}` });
}
