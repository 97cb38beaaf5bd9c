import { annotationsOf, hasPassed, jobsOf, latestCheckRuns, latestStatuses, rerun, setCheckRun } from "../checks.ts";
import { found, Refusal, type Status } from "../model.ts";
import { type Call, route } from "../route.ts";
import {
  checkRunView,
  jobView,
  pullView,
  repositoryView,
  suiteView,
  userView,
  web,
  workflowRunView,
} from "../views.ts";

function commitOf({ repo, params: { ref = "" } }: Call) {
  const commit = repo.git.resolve(ref);
  if (!commit) throw new Refusal(422, `No commit found for SHA: ${ref}`);
  return commit;
}

const checkOf = ({ repo, params }: Call) => found(repo.checkRuns.find(({ id }) => id === Number(params.check_run_id)));
const jobOf = ({ repo, params }: Call) =>
  found(repo.checkRuns.find(({ id, run }) => run && id === Number(params.job_id)));
const runOf = ({ repo, params }: Call) => found(repo.workflowRuns.find(({ id }) => id === Number(params.run_id)));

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
  route("GET ~/commits/{ref}/check-suites", "checks=read", 200, (call) => {
    const commit = commitOf(call);
    const suites = call.repo.suites.filter((suite) => suite.commit === commit);
    return { total_count: suites.length, check_suites: call.page(suites).map((one) => suiteView(call.repo, one)) };
  }),
  route("GET ~/check-runs/{check_run_id}", "checks=read", 200, (call) => checkRunView(call.repo, checkOf(call))),
  route("GET ~/check-runs/{check_run_id}/annotations", "checks=read", 200, (call) =>
    call.page(annotationsOf(checkOf(call))),
  ),
  route("POST ~/check-runs/{check_run_id}/rerequest", "checks=write", 201, (call) => {
    const { commit, name, suite } = checkOf(call);
    if (call.login !== `${suite.app}[bot]`) throw new Refusal(403, "The check run does not belong to this GitHub App");
    const attempt = setCheckRun(call.repo, commit, name, "queued", { app: suite.app });
    call.repo.rerunHook?.(attempt);
    return {};
  }),
  route("GET ~/commits/{commit_sha}/pulls", "pull_requests=read", 200, ({ repo, params, page }) =>
    page(repo.pulls().filter(({ pull }) => pull.head === params.commit_sha)).map((issue) => pullView(repo, issue)),
  ),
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
    const runs = repo.workflowRuns.filter(({ suite }) => suite.commit === (params.head_sha ?? suite.commit)).reverse();
    return { total_count: runs.length, workflow_runs: page(runs).map((run) => workflowRunView(repo, run)) };
  }),
  route("GET ~/actions/runs/{run_id}/jobs", "actions=read", 200, (call) => {
    const { repo, params, page } = call;
    const run = runOf(call);
    const jobs = params.filter === "all" ? repo.checkRuns.filter((job) => job.run === run) : jobsOf(repo, run);
    return { total_count: jobs.length, jobs: page(jobs).map((job) => jobView(repo, job)) };
  }),
  route("GET ~/actions/runs/{run_id}/pending_deployments", "actions=read", 200, (call) => {
    const { environment } = runOf(call);
    if (!environment) return [];
    const reviewers = environment.reviewers.map((login) => ({ type: "User", reviewer: userView(login) }));
    return [{ environment: { name: environment.name }, wait_timer: reviewers.length > 0 ? 0 : 30, reviewers }];
  }),
  route("GET ~/actions/jobs/{job_id}", "actions=read", 200, (call) => jobView(call.repo, jobOf(call))),
  route("GET ~/actions/jobs/{job_id}/logs", "actions=read", 302, (call) => {
    const job = jobOf(call);
    if (job.notStarted !== undefined) throw new Refusal(404, "Not Found");
    call.headers.location = web(call.repo, `/job-logs/${job.id}`);
  }),
  route("POST ~/actions/jobs/{job_id}/rerun", "actions=write", 201, (call) => {
    requirePush(call);
    const job = jobOf(call);
    const run = found(job.run);
    if (!jobsOf(call.repo, run).includes(job))
      throw new Refusal(403, "Only jobs from the current attempt can be re-run");
    rerun(call.repo, run, [job.name]);
    return {};
  }),
  route("POST ~/actions/runs/{run_id}/rerun-failed-jobs", "actions=write", 201, (call) => {
    requirePush(call);
    const run = runOf(call);
    rerun(
      call.repo,
      run,
      jobsOf(call.repo, run).flatMap((job) => (hasPassed(job) ? [] : [job.name])),
    );
    return {};
  }),
  route("POST ~/actions/runs/{run_id}/rerun", "actions=write", 201, (call) => {
    requirePush(call);
    const run = runOf(call);
    rerun(call.repo, run, [...new Set([...jobsOf(call.repo, run).map(({ name }) => name), ...run.jobs])]);
    return {};
  }),
];
