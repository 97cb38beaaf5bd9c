import { type Context, Hono } from "hono";
import { z } from "zod";
import { board, search } from "../app/board.ts";
import { diffOf } from "../app/diff.ts";
import { liveInbox } from "../app/inbox.ts";
import { issueDetail, transcriptPage } from "../app/issue-detail.ts";
import { fileIssues, speakOn } from "../app/issues.ts";
import { pauseAll, resumeAll } from "../app/pause.ts";
import type { Project } from "../app/project.ts";
import type { RunningPipeline } from "../app/run.ts";
import { status } from "../app/status.ts";
import { UsageError } from "../domain/errors.ts";
import { readJson } from "./body.ts";

const newIssue = z.object({ title: z.string(), body: z.string().default(""), labels: z.array(z.string()).default([]) });
const newComment = z.object({
  body: z.string(),
  /** The `id` of the request that the writer had before them. */
  request: z.string().optional(),
});

/** The dashboard's data and actions: the operations that the commands use, as JSON. */
export function apiRoutes(project: Project, hint: RunningPipeline["hint"]): Hono {
  const wake = (number: number): Promise<void> => hint({ repo: project.name, issues: [number], pullRequests: [] });
  return new Hono()
    .get("/status", async (c) => c.json(await status(project, { all: c.req.query("all") !== undefined })))
    .get("/board", async (c) => c.json(await board(project)))
    .get("/search", async (c) => c.json({ cards: await search(project, c.req.query("q") ?? "") }))
    .get("/inbox", async (c) => c.json(await liveInbox(project)))
    .get("/issues/:number", async (c) => c.json(await issueDetail(project, numberOf(c))))
    .get("/issues/:number/diff", async (c) => c.json({ diff: await diffOf(project, numberOf(c)) }))
    .get("/issues/:number/transcript", async (c) => {
      return c.json({ lines: await transcriptPage(project, numberOf(c), wholeNumber(c.req.query("after") ?? "0")) });
    })
    .post("/issues", async (c) => {
      const [number = 0] = await fileIssues(project, [await readJson(c.req.raw, newIssue)]);
      await wake(number);
      return c.json({ number }, 201);
    })
    .post("/issues/:number/comments", async (c) => {
      const id = await speakOn(project, numberOf(c), await readJson(c.req.raw, newComment));
      await wake(numberOf(c));
      return c.json({ id }, 201);
    })
    .post("/pause", async (c) => pauseAll(project).then(() => c.json({ paused: true })))
    .post("/resume", async (c) => resumeAll(project).then(() => c.json({ paused: false })));
}

function numberOf(context: Context): number {
  return wholeNumber(context.req.param("number") ?? "");
}

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new UsageError("Expected a whole number.");
  return Number(text);
}
