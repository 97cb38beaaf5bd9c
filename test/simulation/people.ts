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
];
const ANSWERS: Record<string, string> = { choice: "A", answer: "Like so.", author: "Here you are." };

/** Somebody does one thing to one issue. The maintainer may share the pipeline's account. */
export function meddle(world: World) {
  const { random, forge, git, referee, store, trace } = world;
  const { number, labels, state } = random.pick(forge.issues());
  const who = world.sharedAccount ? SELF : "maintainer";
  const pull = forge.openPull(number);
  const say = (body: string) => referee.personSays(number, forge.comment(who, number, body), body);
  const push = (branch: string, path: string) => {
    const head = git.branches.get(branch);
    if (head) git.setBranch(branch, git.commit({ ...git.at(head).files, [path]: `by hand ${forge.nextId()}` }, [head]));
  };
  const respond = () => {
    const cause = store.summaries.get(number)?.waiting?.for ?? "";
    say(ANSWERS[cause] ?? (cause.endsWith("approval") ? "/approve" : "/resume"));
  };
  const review = (verdict: "approved" | "changes") => {
    const body = verdict === "changes" ? "See above." : "";
    pull?.reviews.push({ ...forge.written("maintainer", body), state: verdict, commit: pull.head });
  };

  const acts = {
    respond,
    respondAgain: respond,
    respondOnceMore: respond,
    direct: () => say(random.pick(DIRECTIVES)),
    directAgain: () => say(random.pick(DIRECTIVES)),
    steer: () => say(`/steer guidance-${forge.nextId()}-end`),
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
    pushToBranch: () => push(`hydraflow/issue-${number}`, "by-hand"),
    pushToBase: () => push("main", random.pick(["shared", "elsewhere"])),
    review: () => review(random.pick(["approved", "changes"] as const)),
    endPull: () => pull && (random.chance(0.5) ? forge.land(pull) : forge.endPull(pull, "closed")),
  };
  const [name, act] = random.pick(Object.entries(acts));
  trace(`#${number} a person: ${name}`);
  act();
}

/** Somebody names an issue's blocker, which may not exist or close a cycle, or teaches a lesson. */
export function organise({ forge, trace }: World, random: World["random"]) {
  const { number } = random.pick(forge.issues().filter(({ isPullRequest }) => !isPullRequest));
  const blocker = random.pick([...forge.issues().map((issue) => issue.number), 99]);
  trace(`#${number} a person organises`);
  if (random.chance(0.3)) forge.comment("maintainer", number, `/remember lesson-${forge.nextId()}`);
  else forge.edit(number, { body: `Blocked by #${blocker}` });
}
