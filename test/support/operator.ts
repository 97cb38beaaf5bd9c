import { onTestFinished } from "vitest";
import { diffOf } from "../../src/app/operations/diff.ts";
import { explain } from "../../src/app/operations/explain.ts";
import { inbox } from "../../src/app/operations/inbox.ts";
import * as issues from "../../src/app/operations/issues.ts";
import { readLogs } from "../../src/app/operations/logs.ts";
import { pauseAll, resumeAll } from "../../src/app/operations/pause.ts";
import { statusOfAll } from "../../src/app/operations/status.ts";
import { type Installation, projectNamed } from "../../src/app/wiring/installation.ts";
import { toJson } from "../../src/cli/output.ts";
import type { Machine } from "./machine.ts";

type Filing = { body?: string; labels?: string[]; repo?: string };

const asJson = (value: unknown) => JSON.parse(toJson(value));

/** What the user does and sees. It calls the operations behind the commands, which saves a process each. */
export function operator(machine: Machine, open: () => Promise<Installation>) {
  const opened = new Set<Promise<Installation>>();
  let current: Promise<Installation> | undefined;
  const installation = () => {
    current ??= open();
    opened.add(current);
    return current;
  };
  onTestFinished(async () => {
    for (const each of opened) await (await each.catch(() => undefined))?.close();
  });
  const project = async (repo?: string) => projectNamed(await installation(), repo);
  const show = async (number = 1) => issues.showIssue(await project(), number);
  /** The rows of `status --all --json`. */
  const statuses = async () => asJson((await statusOfAll(await installation(), { all: true })).issues);

  return {
    ...{ project, show, statuses },
    /** Lays these over the settings that the world was made with. */
    configure(more: object) {
      machine.configure(more);
      current = undefined;
    },

    file: async (title = "Add a file", { body = "", labels = [], repo }: Filing = {}) =>
      (await issues.fileIssues(await project(repo), [{ title, body, labels }]))[0] as number,
    comment: async (body: string, number = 1) => issues.commentOn(await project(), number, body),
    edit: async (edit: Partial<issues.IssueEdit>, number = 1) =>
      issues.editIssue(await project(), number, { addLabels: [], removeLabels: [], ...edit }),
    close: async (number = 1) => issues.closeIssue(await project(), number),
    reopen: async (number = 1) => issues.reopenIssue(await project(), number),
    pause: async () => pauseAll(await installation()),
    resume: async () => resumeAll(await installation()),

    stage: async (number = 1) => (await show(number)).stage,
    lastComment: async (number = 1) => (await show(number)).comments.at(-1)?.body,
    status: async (number = 1) => (await statuses()).find((row: { number: number }) => row.number === number),
    explain: async (number = 1) => asJson(await explain(await project(), number)),
    inbox: async () => asJson((await inbox(await installation())).items),
    diff: async (number = 1) => diffOf(await project(), number),
    async logs(number = 1) {
      let all = "";
      for await (const { text } of readLogs(await project(), number, { follow: false })) all += `${text}\n`;
      return all;
    },
  };
}
