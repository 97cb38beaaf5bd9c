import { BaseSequencer, type TestSpecification } from "vitest/node";

/** The slowest first, which Vitest cannot know on a fresh clone. Many wait in real time, and others fill their gaps. */
const SLOW = [
  /test\/(fleet|compatibility|simulation)\//,
  /acp-gemini|cli\/demo|journeys\/gitea-(pull-request|backlog)/,
  /test\/(dashboard|journeys)\/|scheduler\/fleet|postgres|forge\/gitea/,
  /test\/(agents|crashes)\//,
];

/** Files that share the one Gitea wait for each other, and leave a core idle. So this many others go between two. */
const BETWEEN_GITEA_FILES = 4;

function rank({ moduleId }: TestSpecification) {
  const index = SLOW.findIndex((pattern) => pattern.test(moduleId));
  return index < 0 ? SLOW.length : index;
}

export class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const slowFirst = (await super.sort(files)).toSorted((one, other) => rank(one) - rank(other));
    const onGitea = slowFirst.filter(({ moduleId }) => /\/gitea[^/]*$/.test(moduleId));
    const ordered = slowFirst.filter((file) => !onGitea.includes(file));
    for (const [index, file] of onGitea.entries()) ordered.splice(index * (BETWEEN_GITEA_FILES + 1), 0, file);
    // A worker is kept only while the next file is of its project.
    const place = ({ project }: TestSpecification) => this.ctx.projects.indexOf(project);
    return ordered.toSorted((one, other) => place(one) - place(other));
  }
}
