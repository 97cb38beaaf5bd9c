import { type Explanation, explain } from "../app/explain.ts";
import { fileIssues } from "../app/issues.ts";
import { openProject } from "../app/project.ts";
import { createSample, type Sample } from "../demo/sample.ts";
import { SCRIPT } from "../demo/script.ts";
import { UserError } from "../domain/errors.ts";
import { onInterrupt } from "./interrupt.ts";
import { print } from "./output.ts";
import { introduction, lookAround, nextSteps, outcome } from "./views/demo-text.ts";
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
  const project = await openProject({ cwd: checkout, env, log: display.log });
  try {
    const numbers = await fileIssues(
      project,
      SCRIPT.map(({ title, body }) => ({ title, body, labels: [] })),
    );
    const unfinished = new Set(numbers);
    const onChange = (number: number, finished: boolean): void => {
      const wasLast = finished && unfinished.delete(number) && unfinished.size === 0;
      if (wasLast && !once) display.print(lookAround(checkout, true, process.stderr));
    };
    await watch(project, { display, signal, untilIdle: once, onChange });
    return await Promise.all(numbers.map((number) => explain(project, number)));
  } finally {
    await project.close();
  }
}
