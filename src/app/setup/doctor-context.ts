import type { Settings } from "../../domain/settings.ts";
import type { InstallationOptions } from "../wiring/installation.ts";
import type { Trial } from "./doctor-trial.ts";
import type { ProjectFiles } from "./project-files.ts";

/** What each of `doctor`'s checks is given, for one repository. */
export interface Context extends Pick<InstallationOptions, "env" | "log"> {
  root: string;
  settings: Settings;
  /** False for an entry of `repos` on a remote forge, unless `root` is a clone of it. */
  hasCheckout: boolean;
  /** Empty without a checkout. */
  files(): Promise<ProjectFiles>;
  /** The sandbox that a run would get, opened once. */
  trial(): Promise<Trial>;
}
