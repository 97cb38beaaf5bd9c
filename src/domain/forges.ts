export const REMOTE_KINDS = ["github", "gitea"] as const;
export type RemoteKind = (typeof REMOTE_KINDS)[number];

/** Where each forge looks for its token. The first that is set is the one in use. */
export const TOKEN_VARIABLES: Readonly<Record<RemoteKind | "local", readonly string[]>> = {
  local: [],
  github: ["HYDRAFLOW_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"],
  gitea: ["HYDRAFLOW_TOKEN", "GITEA_TOKEN"],
};

/** The workflow that runs HydraFlow inside GitHub Actions. Its runs are no CI of the commits that they appear on. */
export const ACTIONS_WORKFLOW = ".github/workflows/hydraflow.yml";

/** Every workflow of a repository writes as this account, so one of its comments may be any bot's, or quote an outsider. */
export const ACTIONS_ACCOUNT = "github-actions[bot]";

/** The installation that all of a repository's jobs are. Each has another host name, and may start with no state. */
export const ACTIONS_INSTALLATION = "actions";
