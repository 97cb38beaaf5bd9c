import { expect, test } from "vitest";
import { JobQueue } from "../../src/scheduler/job-queue.ts";

const lanes = { triage: 4, plan: 4, implement: 4, review: 4, merge: 1 };

function jobsWith(limits: object, ...tickets: string[]) {
  const jobs = new JobQueue({ lanes, runs: 1, ...limits });
  for (const ticket of tickets) {
    const [repo, number, queue = "plan", priority = 3] = ticket.split(" ");
    jobs.add({ issue: { repo, number: Number(number) }, queue, priority: Number(priority) });
  }
  return jobs;
}

function order(jobs: JobQueue, finishEach = true) {
  const taken: string[] = [];
  for (let ticket = jobs.take(); ticket; ticket = jobs.take()) {
    taken.push(`${ticket.issue.repo}${ticket.issue.number}`);
    if (finishEach) jobs.remove(ticket);
  }
  return taken;
}

test("repositories take turns, however much one of them has queued", () => {
  expect(order(jobsWith({}, "a 1", "a 2", "a 3", "b 1 triage", "b 2 triage"))).toEqual(["a1", "b1", "a2", "b2", "a3"]);
});

test("urgency beats both the stage and the repository's turn", () => {
  expect(order(jobsWith({}, "a 1 review", "b 5 triage 1", "b 9 triage 0"))).toEqual(["b9", "b5", "a1"]);
});

test("a repository's own limit holds under the process's", () => {
  const limits = { runs: 4, repos: new Map([["a", { lanes, runs: 1 }]]) };
  expect(order(jobsWith(limits, "a 1", "a 2", "b 1", "b 2"), false)).toEqual(["a1", "b1", "b2"]);
});

test("syncs that hang on one forge leave room for another's", () => {
  const hanging = [1, 2, 3, 4, 5].map((number) => `a ${number} sync 0`);
  expect(order(jobsWith({}, ...hanging, "b 1 sync 0"), false)).toEqual(["a1", "a2", "a3", "a4", "b1"]);
});
