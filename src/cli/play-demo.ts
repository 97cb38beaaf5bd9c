import type { Card } from "../app/operations/board.ts";
import { type Explanation, explain } from "../app/operations/explain.ts";
import { type InboxItem, inbox } from "../app/operations/inbox.ts";
import { commentOn, fileIssues } from "../app/operations/issues.ts";
import { openInstallation, projectNamed } from "../app/wiring/installation.ts";
import type { Project } from "../app/wiring/project.ts";
import { GUIDANCE } from "../demo/cheat-issue.ts";
import { createSample, type Sample } from "../demo/sample.ts";
import { SCRIPT } from "../demo/script.ts";
import { UserError } from "../domain/errors.ts";
import { onInterrupt } from "./interrupt.ts";
import { print } from "./output.ts";
import { canPrompt } from "./terminal.ts";
import { howToAnswer, introduction, lookAround, nextSteps, outcome } from "./views/demo-text.ts";
import type { Display } from "./views/display.ts";
import { openDisplay } from "./views/open-display.ts";
import { watch } from "./watch.ts";

export interface DemoOptions {
  once?: boolean;
  dir?: string;
}

/** Long enough to read a line of the story before the next one comes. */
const PACE_MS = 1500;

export async function playDemo({ once = false, dir }: DemoOptions): Promise<void> {
  const signal = onInterrupt();
  const sample = await createSample({ dir, paceMs: once ? 0 : PACE_MS, env: process.env });
  try {
    await print(introduction(process.stdout));
    const display = await openDisplay();
    const issues = await workOn(sample, display, once, signal).finally(display.close);
    await print(outcome(issues, process.stdout));
    if (dir !== undefined) await print(lookAround(sample.checkout, false, process.stdout));
    if (once && issues.some((issue) => issue.stage !== "merged")) {
      throw new UserError("Not every issue merged. Run the demo with --dir, then `hydraflow explain` in its checkout.");
    }
    await print(nextSteps(process.stdout));
  } finally {
    await sample.dispose();
  }
}

async function workOn(sample: Sample, display: Display, once: boolean, signal: AbortSignal): Promise<Explanation[]> {
  const { checkout, env } = sample;
  const installation = await openInstallation({ cwd: checkout, env, log: display.log });
  const project = projectNamed(installation, undefined);
  try {
    const numbers = await fileIssues(
      project,
      SCRIPT.map(({ title, body }) => ({ title, body, labels: [] })),
    );
    const unfinished = new Set(numbers);
    /** The terminal's prompt, which is closed once its issue has been answered somewhere else. */
    let prompt: { number: number; answered: AbortController } | undefined;
    const onChange = ({ number, waiting, finishedAt }: Card): void => {
      if (number === prompt?.number && !isAsked(waiting)) prompt.answered.abort();
      const wasLast = finishedAt !== null && unfinished.delete(number) && unfinished.size === 0;
      if (wasLast && !once) display.print(lookAround(checkout, true, process.stderr));
    };
    const quit = new AbortController();
    const onIdle = async (): Promise<boolean> => {
      const questions = (await inbox(installation)).items.filter((item) => isAsked(item) && !item.answered);
      const [first] = questions;
      if (!first) return false;
      if (once) return answerAll(project, questions, display);
      if (canPrompt()) {
        const answered = new AbortController();
        // One at a time, since the pipeline's taking an answer closes the prompt.
        prompt = { number: first.number, answered };
        const { walkInbox } = await import("./walk-inbox.ts");
        const closing = AbortSignal.any([signal, answered.signal]);
        const { posted, cancelled } = await display.suspend(() => walkInbox(installation, [first], closing));
        if (answered.signal.aborted) {
          if (cancelled) display.log.info("It was answered elsewhere, so the demo goes on.");
          return true;
        }
        // A prompt reads Ctrl-C as a key press, so no SIGINT is sent.
        if (cancelled) quit.abort();
        if (cancelled || posted > 0) return !cancelled;
      }
      display.print(howToAnswer(checkout, questions, process.stderr));
      return false;
    };
    await watch(installation, {
      display,
      signal: AbortSignal.any([signal, quit.signal]),
      untilIdle: once,
      serving: once ? undefined : { dashboard: true },
      onChange,
      onIdle,
    });
    return await Promise.all(numbers.map((number) => explain(project, number)));
  } finally {
    await installation.close();
  }
}

function isAsked(waiting: Pick<InboxItem, "for"> | null): boolean {
  return waiting?.for === "choice" || waiting?.for === "test_approval";
}

async function answerAll(project: Project, items: readonly InboxItem[], { log }: Display): Promise<true> {
  for (const { number, question } of items) {
    const letter = question?.options.find((option) => option.recommended)?.letter;
    if (letter) log.info(`With --once, the demo answers its own question on #${number}: ${letter}, as recommended.`);
    else log.info(`The proof caught a cheat on #${number}. With --once, the demo steers it: ${GUIDANCE}`);
    await commentOn(project, number, letter ? `/choose ${letter}` : `/steer ${GUIDANCE}`);
  }
  return true;
}
