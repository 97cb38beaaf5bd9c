import type { Role } from "../domain/answers.ts";

/** What the scripted agent does in one run. The pipeline validates the answer like any agent's. */
export interface Scene {
  says: string;
  /** A folder under demo/changes whose files are written into the workspace. */
  writes?: string;
  answer: Record<string, unknown>;
}

export type Scenes = Partial<Record<Role, Scene>>;

export interface ScriptedIssue {
  title: string;
  body: string;
  /** Like a model, the script knows the issue's history only from its prompt. */
  scenes(prompt: string): Scenes;
}
