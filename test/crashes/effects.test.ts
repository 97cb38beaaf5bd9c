import { expect, test } from "vitest";
import { onGitHub } from "../support/github-world.ts";

test("killed after each write to the forge, before the reply, it goes on and does nothing twice", async () => {
  const { github, world, file, labels, comments, merged } = await onGitHub({ settings: { max_issue_attempts: 1 } });
  await file();
  let running: ReturnType<typeof world.cli> | undefined;
  const killedAfter: string[] = [];
  const kill = (effect: string) => running?.kill("SIGKILL") && killedAfter.push(effect);
  github.onPush(({ branch }) => branch !== "main" && killedAfter.includes("push") === false && kill("push"));
  github.onRequest(({ write, method, path }) => {
    const effect = `${method} ${path.replace(/^\/repos\/[^/]+\/[^/]+/, "")}`;
    // Making the repository's labels and editing the status comment are harmless to repeat, and each kill costs a start.
    if (write && !/^POST \/labels|^PATCH \/issues\/comments/.test(effect)) kill(effect);
  });

  do running = world.cli("run", "--until-idle");
  while ((await running).signal === "SIGKILL" && killedAfter.length < 30);

  expect((await running).exitCode, killedAfter.join("\n")).toBe(0);
  const removals = ["find", "plan", "ready", "review"].map((stage) => `DELETE /issues/1/labels/hydraflow-${stage}`);
  for (const effect of ["POST /issues/1/comments", "push", "POST /pulls", "PUT /pulls/2/merge", ...removals]) {
    expect(
      killedAfter.filter((other) => other === effect),
      killedAfter.join("\n"),
    ).toEqual([effect]);
  }
  expect(killedAfter.filter((effect) => effect === "POST /issues/1/labels")).toHaveLength(4);
  expect([merged(), labels(), comments().length]).toEqual([true, ["hydraflow-fixed"], 1]);
  expect(world.roles()).toEqual(["triage", "plan", "implement", "review"]);
}, 600_000);
