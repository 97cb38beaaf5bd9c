import { join } from "node:path";
import { LastingError, messageOf } from "../../domain/errors.ts";
import { withFields } from "../../ports/log.ts";
import type { ForgeContext } from "./forges.ts";
import type { Project } from "./project.ts";

/**
 * Stands for one of several repositories that could not be opened, as when its folder or its token is missing. Every
 * call fails with the reason. So it is a problem like any other: its journals still show, and a person is told.
 */
export function unusableProject(context: ForgeContext, error: unknown): Project {
  const { name = "", checkout, home, settings, env, log, clock, store } = context;
  const unusable = `${messageOf(error)} Mend that, or its entry in \`repos\`, and start \`hydraflow run\` again.`;
  const fail = (): Promise<never> => Promise.reject(new LastingError(unusable));
  const nowhere = join(home, "unusable");
  return {
    ...{ name, root: checkout.root, home, settings, env, log: withFields(log, { repo: name }), clock, store, unusable },
    folders: { mirror: nowhere, workspaces: nowhere },
    ...{ base: fail, sandbox: fail, openRepository: fail, agentFor: fail, fallbackFor: fail },
    forge: {
      ...{ self: fail, canWrite: fail, changes: fail, listIssues: fail, readIssue: fail },
      ...{ createIssues: fail, editIssue: fail, closeIssue: fail, reopenIssue: fail },
      ...{ addLabels: fail, removeLabel: fail, createComment: fail, editComment: fail },
      ...{ findPullRequest: fail, readPullRequest: fail, ensurePullRequest: fail, merge: fail, deleteBranch: fail },
      ...{ editPullRequest: fail, listAttachments: fail },
    },
  };
}
