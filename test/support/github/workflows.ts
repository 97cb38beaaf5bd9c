import { addWorkflowRun, type CheckDetails, setCheckRun } from "./checks.ts";
import type { CheckRun, WorkflowRun } from "./model.ts";
import type { Repository } from "./repository.ts";

export type Workflow = Partial<Pick<WorkflowRun, "name" | "path" | "event" | "jobs" | "state" | "environment">>;
export type RunControls = ReturnType<typeof startWorkflow>;

/** Starts a workflow run, and returns what a test needs to play its runner. */
export function startWorkflow(repo: Repository, commit: string, workflow: Workflow = {}) {
  const run = addWorkflowRun(repo, commit, workflow);
  const controls = {
    id: run.id,
    commit,
    /** Schedules the job, or moves it on. */
    job(name: string, state: CheckRun["state"], details?: CheckDetails) {
      setCheckRun(repo, commit, name, state, { ...details, run });
      return controls;
    },
    /** Gives the run a state whatever its jobs say. */
    end(state: WorkflowRun["state"]) {
      run.state = state;
      run.suite.updated = repo.now();
      return controls;
    },
    /** A person lets an `action_required` run start. */
    approve() {
      Object.assign(run, { state: undefined, attempt: run.attempt + 1, started: repo.now() });
      return controls;
    },
  };
  return controls;
}
