import { expect, it, onTestFinished, vi } from "vitest";
import { startGitHub } from "../../support/github/index.ts";
import { hostedModel, LongIdGit } from "../../support/in-process/hosted-git.ts";
import { answerOnce, believedAnswers, PROXY_ANSWERS } from "../../support/proxy.ts";
import { asAdmin, connect } from "./fixture.ts";

const MAINTENANCE = () => Response.json({ status: "maintenance" }, { headers: { etag: '"proxy"' } });

async function withPull() {
  const github = await startGitHub({ git: hostedModel(new LongIdGit()) });
  await github.maintainer.file({ title: "Title" });
  const head = await github.maintainer.push("topic", { "a.txt": "a\n" });
  await github.maintainer.openPull("topic");
  await github.protect({ approvals: 1 });
  github.setRuleset({});
  return { github, head, ...connect(github, asAdmin(github)) };
}

/** As a gateway may, which leaves only the bodies to tell GitHub's answers by. */
function stripHeaders() {
  const send = fetch;
  vi.stubGlobal("fetch", async (...request: Parameters<typeof fetch>) => {
    const response = await send(...request);
    const headers = [...response.headers].filter(([name]) => !name.startsWith("x-"));
    return new Response(response.body, { status: response.status, headers });
  });
  onTestFinished(() => void vi.unstubAllGlobals());
}

it.each([
  ["with GitHub's headers", [...PROXY_ANSWERS, () => Response.json([])]],
  ["without them", PROXY_ANSWERS],
])("no read or write takes a proxy's success for GitHub's, %s", async (headers, answers) => {
  if (headers === "without them") stripHeaders();
  const { github, head, forge, server } = await withPull();
  await forge.self();
  const actions = {
    read: () => forge.readIssue(1),
    comment: () => forge.createComment(1, "text"),
    removeLabel: () => forge.removeLabel(1, "bug"),
    prepare: () => forge.prepare(),
    deleteBranch: () => forge.deleteBranch("spare", head),
    protection: () => server.readProtection(2),
  };
  await forge.prepare();
  for (const answer of answers) {
    for (const [name, action] of Object.entries(actions)) {
      const believed = await believedAnswers(answer, async () => {
        await github.maintainer.label(1, "bug");
        github.state.setBranch("spare", head, "maintainer");
        github.state.labels.splice(
          0,
          github.state.labels.length,
          ...github.state.labels.filter(({ name }) => name !== "hydraflow-plan"),
        );
        return action;
      });
      expect(believed, name).toEqual([]);
    }
  }
});

it("a proxy's answer is not kept, nor is its refusal taken to mean that there are no rules", async () => {
  const { github, server } = await withPull();
  await server.readProtection(2);
  github.setRuleset({ checks: ["test"] });
  answerOnce(/\/rules\//, () => new Response("<html>Blocked</html>", { status: 403 }));
  await expect(server.readProtection(2)).rejects.toThrow("A proxy may have answered");
  expect(await server.readProtection(2)).toMatchObject({ required: ["test"] });

  github.requests.length = 0;
  answerOnce(/\/rules\//, MAINTENANCE);
  await server.readProtection(2).catch(() => undefined);
  await server.readProtection(2);
  expect(github.requests.filter(({ counted, path }) => counted && path.includes("/rules/"))).toEqual([]);
});

it("a proxy's page is not a job's log", async () => {
  const { github, server, head } = await withPull();
  github.setCheckRun(head, "test", "failure", { log: "it broke" });
  const [check] = await server.readChecks(head);
  answerOnce(/job-logs|\/logs/, PROXY_ANSWERS[0]);
  expect(await server.readLog(check)).not.toContain("Back soon");
});
