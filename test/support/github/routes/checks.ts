import { hasPassed, isFinished, jobsOf, latestCheckRuns, latestStatuses, rerun, setCheckRun } from "../checks.ts";
import { found, Refusal, type Status } from "../model.ts";
import { type Call, route } from "../route.ts";
import { checkRunView, jobView, repositoryView, userView, web } from "../views.ts";

function commitOf({ repo, params: { ref = "" } }: Call) {
  const commit = repo.git.resolve(ref);
  if (!commit) throw new Refusal(422, `No commit found for SHA: ${ref}`);
  return commit;
}

const jobOf = ({ repo, params }: Call) =>
  found(repo.checkRuns.find(({ id, app }) => id === Number(params.job_id) && app === "github-actions"));

function requirePush({ repo, login }: Call) {
  if (!repo.canWrite(login)) throw new Refusal(403, "Must have admin rights to Repository.");
}

const statusView = ({ id, context, state, created }: Status) => ({
  ...{ id, context, state, description: `${context}: ${state}`, target_url: null },
  ...{ created_at: created, updated_at: created },
});

export const checkRoutes = [
  route("GET ~/commits/{ref}/check-runs", "checks=read", 200, (call) => {
    const { repo, params } = call;
    const commit = commitOf(call);
    const all =
      params.filter === "all" ? repo.checkRuns.filter((run) => run.commit === commit) : latestCheckRuns(repo, commit);
    const runs = all.filter(({ name }) => !params.check_name || name === params.check_name).reverse();
    return { total_count: runs.length, check_runs: call.page(runs).map((run) => checkRunView(repo, run)) };
  }),
  route("GET ~/check-runs/{check_run_id}", "checks=read", 200, ({ repo, params }) =>
    checkRunView(repo, found(repo.checkRuns.find(({ id }) => id === Number(params.check_run_id)))),
  ),
  route("POST ~/check-runs/{check_run_id}/rerequest", "checks=write", 201, ({ repo, params, login }) => {
    const run = found(repo.checkRuns.find(({ id }) => id === Number(params.check_run_id)));
    if (login !== `${run.app}[bot]`) throw new Refusal(403, "The check run does not belong to this GitHub App");
    const attempt = setCheckRun(repo, run.commit, run.name, "queued", { app: run.app });
    repo.rerunHook?.(attempt);
    return {};
  }),
  route("GET ~/commits/{ref}/status", "statuses=read", 200, (call) => {
    const sha = commitOf(call);
    const all = latestStatuses(call.repo, sha);
    const failed = all.some(({ state }) => state === "failure" || state === "error");
    // With no status at all, the combined state is `pending`.
    const passed = all.length > 0 && all.every(({ state }) => state === "success");
    return {
      ...{ sha, state: failed ? "failure" : passed ? "success" : "pending", total_count: all.length },
      ...{ statuses: call.page(all).map(statusView), repository: repositoryView(call.repo) },
    };
  }),
  route("GET ~/commits/{ref}/statuses", "statuses=read", 200, (call) => {
    const sha = commitOf(call);
    const all = call.repo.statuses.filter(({ commit }) => commit === sha).reverse();
    return call.page(all).map((status) => ({ ...statusView(status), creator: userView("ci[bot]") }));
  }),

  route("GET ~/actions/runs", "actions=read", 200, ({ repo, params, page }) => {
    const jobs = repo.checkRuns.filter(
      ({ app, commit }) => app === "github-actions" && commit === (params.head_sha ?? commit),
    );
    const runs = [...new Map(jobs.map((job) => [job.run, job.commit]))].reverse().map(([id, commit]) => {
      const latest = latestCheckRuns(repo, commit).filter((job) => jobs.includes(job));
      const finished = latest.every(isFinished);
      return {
        ...{ id, check_suite_id: id, head_sha: commit, status: finished ? "completed" : "in_progress" },
        conclusion: finished ? (latest.every(hasPassed) ? "success" : "failure") : null,
      };
    });
    return { total_count: runs.length, workflow_runs: page(runs) };
  }),
  route("GET ~/actions/jobs/{job_id}", "actions=read", 200, (call) => {
    const job = jobOf(call);
    return { ...jobView(call.repo, job), run_id: job.run, run_attempt: job.attempt };
  }),
  route("GET ~/actions/jobs/{job_id}/logs", "actions=read", 302, (call) => {
    call.headers.location = web(call.repo, `/job-logs/${jobOf(call).id}`);
  }),
  route("POST ~/actions/jobs/{job_id}/rerun", "actions=write", 201, (call) => {
    requirePush(call);
    rerun(call.repo, [jobOf(call)]);
    return {};
  }),
  route("POST ~/actions/runs/{run_id}/rerun-failed-jobs", "actions=write", 201, (call) => {
    requirePush(call);
    const jobs = jobsOf(call.repo, Number(call.params.run_id));
    const latest = latestCheckRuns(call.repo, found(jobs[0]).commit);
    rerun(
      call.repo,
      latest.filter((job) => jobs.includes(job) && !hasPassed(job)),
    );
    return {};
  }),
];
