import { BaseSequencer, type TestSpecification } from "vitest/node";

/** The slowest first, which Vitest cannot know on a fresh clone. Many wait in real time, and others fill their gaps. */
const SLOW = [
  /test\/(fleet|compatibility|simulation)\//,
  /gitea|acp-gemini|cli\/demo/,
  /test\/(dashboard|journeys)\/|scheduler\/fleet|postgres/,
  /test\/(agents|crashes)\//,
];

function rank({ moduleId }: TestSpecification) {
  const index = SLOW.findIndex((pattern) => pattern.test(moduleId));
  return index < 0 ? SLOW.length : index;
}

export class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    // A worker is kept only while the next file is of its project.
    const place = ({ project }: TestSpecification) => this.ctx.projects.indexOf(project);
    return (await super.sort(files)).toSorted((one, other) => place(one) - place(other) || rank(one) - rank(other));
  }
}
