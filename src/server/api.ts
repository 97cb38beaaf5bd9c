import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { actionOutcome, sendAction } from "../app/operations/actions.ts";
import { findAttachment } from "../app/operations/attachments.ts";
import { type Backlog, board } from "../app/operations/board.ts";
import { diffOf } from "../app/operations/diff.ts";
import { liveInbox } from "../app/operations/inbox.ts";
import { issueDetail, transcriptPage } from "../app/operations/issue-detail.ts";
import { fileIssues, requireIssue } from "../app/operations/issues.ts";
import { pauseAll, resumeAll } from "../app/operations/pause.ts";
import { report } from "../app/operations/report.ts";
import { search } from "../app/operations/search.ts";
import { statusOfAll } from "../app/operations/status.ts";
import { type Installation, projectNamed } from "../app/wiring/installation.ts";
import type { Project } from "../app/wiring/project.ts";
import type { RunningPipeline } from "../app/wiring/run.ts";
import { messageOf, UsageError, UserError } from "../domain/errors.ts";
import { parseDays } from "../domain/report/period.ts";
import { readWithFiles } from "./body.ts";
import { download } from "./download.ts";
import { idempotencyRoutes } from "./idempotency.ts";

const newIssue = z.object({ title: z.string(), body: z.string().default(""), labels: z.array(z.string()).default([]) });
const newComment = z.object({ body: z.string(), request: z.string().nullish() });

/** The dashboard's data and actions: the operations that the commands use, as JSON. */
export function apiRoutes(installation: Installation, hint: RunningPipeline["hint"], backlog: Backlog): Hono {
  const projectOf = (c: Context): Project => {
    try {
      return projectNamed(installation, c.req.query("repo") || undefined);
    } catch (error) {
      throw new HTTPException(404, { message: messageOf(error).replace("--repo", "?repo=") });
    }
  };
  const scopeOf = (c: Context): Installation =>
    c.req.query("repo") ? { ...installation, projects: [projectOf(c)] } : installation;
  // Ignore errors: the write has succeeded and the next poll finds it. An error would make the caller write again.
  const wake = (c: Context, number: number): Promise<void> =>
    hint({ repo: projectOf(c).name, issues: [number], pullRequests: [] }).catch(() => undefined);

  return new Hono()
    .route("/", idempotencyRoutes())
    .get("/status", async (c) => c.json(await statusOfAll(scopeOf(c), { all: c.req.query("all") !== undefined })))
    .get("/board", async (c) => c.json(await board(scopeOf(c), backlog)))
    .get("/search", async (c) => {
      const { q = "", label = "" } = c.req.query();
      return c.json(await search(scopeOf(c), backlog, { q, label }));
    })
    .get("/report", async (c) => c.json(await report(projectOf(c), parseDays(c.req.query("days")))))
    .get("/inbox", async (c) => c.json(await liveInbox(scopeOf(c), backlog)))
    .get("/issues/:number", async (c) => c.json(await onIssue(projectOf(c), c, issueDetail)))
    .get("/issues/:number/diff", async (c) => {
      const commit = c.req.query("commit");
      return c.json({ diff: await onIssue(projectOf(c), c, (project, number) => diffOf(project, number, commit)) });
    })
    .get("/issues/:number/transcript", async (c) => {
      return c.json({
        lines: await transcriptPage(projectOf(c), numberOf(c), wholeNumber(c.req.query("after") ?? "0")),
      });
    })
    .get("/issues/:number/comments/:id", async (c) =>
      c.json(await actionOutcome(projectOf(c), numberOf(c), wholeNumber(c.req.param("id"), 15))),
    )
    .get("/issues/:number/attachments/:index", (c) => sendAttachment(projectOf(c), c))
    .get("/issues/:number/comments/:id/attachments/:index", (c) =>
      sendAttachment(projectOf(c), c, wholeNumber(c.req.param("id"), 15)),
    )
    .post("/issues", async (c) => {
      const [number = 0] = await fileIssues(projectOf(c), [await readWithFiles(c.req.raw, newIssue)]);
      await wake(c, number);
      return c.json({ number }, 201);
    })
    .post("/issues/:number/comments", async (c) => {
      const comment = await readWithFiles(c.req.raw, newComment);
      const id = await onIssue(projectOf(c), c, (project, number) => sendAction(project, number, comment));
      await wake(c, numberOf(c));
      return c.json({ id }, 201);
    })
    .post("/pause", async (c) => pauseAll(installation).then(() => c.json({ paused: true })))
    .post("/resume", async (c) => resumeAll(installation).then(() => c.json({ paused: false })));
}

async function sendAttachment(project: Project, context: Context, comment?: number): Promise<Response> {
  const index = wholeNumber(context.req.param("index") ?? "");
  const file = await findAttachment(project, await onIssue(project, context, requireIssue), { comment, index });
  if (!file) throw new HTTPException(404, { message: "The issue has no such attachment." });
  return download(context, file.name, await file.read());
}

/** Runs an operation on the issue that the path names. A refusal is a 404 where there is no such issue. */
async function onIssue<T>(
  project: Project,
  context: Context,
  operation: (project: Project, number: number) => Promise<T>,
): Promise<T> {
  const number = numberOf(context);
  try {
    return await operation(project, number);
  } catch (error) {
    if (!(error instanceof UserError) || (await project.forge.readIssue(number).catch(() => true))) throw error;
    throw new HTTPException(404, { message: `There is no issue ${number}.` });
  }
}

function numberOf(context: Context): number {
  return wholeNumber(context.req.param("number") ?? "");
}

/** An issue's number must fit the database's integers. The ids of GitHub's comments are longer. */
function wholeNumber(text: string, digits = 9): number {
  if (!/^\d+$/.test(text) || text.length > digits) throw new UsageError("Expected a whole number.");
  return Number(text);
}
