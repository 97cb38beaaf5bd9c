const SETTINGS = /(^|\/)(hydraflow\.ya?ml|\.env)$/i;

/**
 * Files that run with the repository's secrets as soon as they are pushed, those that set the pipeline's own rules,
 * and those that say where code is fetched from. A folder's own name counts too, since a link of that name can stand in for it.
 */
const PROTECTED = [
  /^\.(github|gitea|forgejo)($|\/(workflows|actions)($|\/))/i,
  /^\.(circleci|buildkite|woodpecker)($|\/)/i,
  /^(\.gitlab-ci|\.drone|\.travis|\.woodpecker|\.cirrus|azure-pipelines|bitbucket-pipelines)\.ya?ml$/i,
  /^Jenkinsfile$/i,
  /^\.(gitmodules|lfsconfig)$/i,
  SETTINGS,
];

export function isProtected(path: string): boolean {
  return PROTECTED.some((pattern) => pattern.test(path));
}

/** Whether HydraFlow reads its own settings from a file of this name. */
export function holdsSettings(path: string): boolean {
  return SETTINGS.test(path);
}
