import { type InstallationOptions, openInstallation, projectNamed } from "../../src/app/wiring/installation.ts";

/** The one repository of an installation. Closing it closes the store. */
export async function openProject(options: InstallationOptions) {
  const installation = await openInstallation(options);
  return { ...projectNamed(installation, undefined), close: installation.close };
}
