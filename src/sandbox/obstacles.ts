import { quote } from "../domain/text/shell.ts";
import type { Environment } from "../process/environment.ts";
import { resolveLinks } from "../process/paths.ts";
import type { Machine } from "./machine.ts";

/** Why a machine has no sandbox. */
export interface Obstacle {
  /** Completes "There is no sandbox: …". */
  why: string;
  /** Any lines after the first are commands, which survive being indented or joined. */
  fix: string;
  /** Codex falls back on a sandbox of its own, which is built from the same parts. */
  stopsCodex: boolean;
}

interface Refusal {
  program: string;
  /** Completes a sentence whose subject is bubblewrap. */
  failure: string;
  /** It works until it is asked for a network of its own. */
  ofNetwork: boolean;
}

const PACKAGED = "/usr/bin/bwrap";
const APPARMOR_SWITCH = "kernel.apparmor_restrict_unprivileged_userns";
/** AppArmor lets the namespace be made, and refuses the first use of it. */
const APPARMOR_WORDS = /setting up uid map: Permission denied|loopback: Failed RTM_NEW(ADDR|LINK)/;
const NAMESPACE_WORDS = /new namespace|uid map/;
const CONTAINER_FILES = ["/.dockerenv", "/run/.containerenv", "/run/systemd/container"];

/** Kernel settings that turn namespaces off when they are 0, with a value that turns them on. */
const SWITCHES = [
  ["kernel.unprivileged_userns_clone", 1],
  ["user.max_user_namespaces", 15_000],
  ["user.max_net_namespaces", 15_000],
] as const;

export function missingBubblewrap(machine: Machine): Obstacle {
  const why = "bwrap is not on PATH";
  if (sysctl(machine, APPARMOR_SWITCH) !== "1") {
    const fix = "Install bubblewrap, as with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`.";
    return { why, fix, stopsCodex: false };
  }
  const fix = `Install bubblewrap, and have AppArmor allow it:\nsudo apt install bubblewrap &&\n${profileCommands(PACKAGED)}`;
  return { why: `${why}, and AppArmor restricts user namespaces`, fix, stopsCodex: true };
}

/** Tells the causes apart, by what bubblewrap said and how the kernel is set. */
export function refusedBubblewrap(refusal: Refusal, env: Environment, machine: Machine): Obstacle {
  const { program, failure, ofNetwork } = refusal;
  const inContainer =
    Boolean(env.container || env.KUBERNETES_SERVICE_HOST) ||
    CONTAINER_FILES.some((file) => machine.read(file) !== undefined);
  const where = inContainer ? ", on this container's host" : "";
  const because = (cause: string): string => `${cause} (bubblewrap ${failure})`;

  const off = SWITCHES.filter(([name]) => sysctl(machine, name) === "0" && (ofNetwork || !name.includes("_net_")));
  if (off.length > 0) {
    const lines = off.map(([name, value]) => `${name}=${value}`).join(" ");
    const file = "/etc/sysctl.d/60-namespaces.conf";
    return {
      why: because(`the kernel has namespaces turned off, by ${off.map(([name]) => name).join(" and ")}`),
      fix: `Turn them on${where}:\nprintf '%s\\n' ${lines} |\nsudo tee -a ${file} &&\nsudo sysctl -p ${file}`,
      stopsCodex: !ofNetwork,
    };
  }

  const restricted = sysctl(machine, APPARMOR_SWITCH);
  // Not every user may read the setting, so the words can be enough.
  const isAppArmor = APPARMOR_WORDS.test(failure)
    ? restricted === "1" || (restricted === undefined && !ofNetwork)
    : restricted === "1" && !inContainer && /Permission denied|not permitted|No permissions/.test(failure);
  if (isAppArmor) {
    return {
      why: because("AppArmor restricts user namespaces, as it does on Ubuntu 24.04"),
      fix: `Give bubblewrap an AppArmor profile${where}:\n${profileCommands(resolveLinks(program).real)}`,
      stopsCodex: !ofNetwork,
    };
  }

  const needed = ofNetwork ? "network namespaces" : "user namespaces";
  const stopsCodex = !ofNetwork && NAMESPACE_WORDS.test(failure);
  if (inContainer) {
    const options = ["seccomp", "apparmor", "systempaths"].map((name) => `--security-opt ${name}=unconfined`);
    const fix = `Allow ${needed} in it. With Docker, start it with:\n${options.join(" \\\n")}`;
    return { why: because("this container does not allow one"), fix, stopsCodex };
  }
  const fix = `Allow ${needed} for ${program}, and start HydraFlow outside any other sandbox.`;
  return { why: `bubblewrap ${failure}`, fix, stopsCodex };
}

/** AppArmor knows a program by its real path. The profile lifts this one restriction, for this one program. */
function profileCommands(program: string): string {
  // Later Ubuntus ship a profile named bwrap. Two names for one path would cancel each other.
  const name = program === PACKAGED ? "bwrap" : "hydraflow-bwrap";
  const path = /^[\w./-]+$/.test(program) ? program : `"${program.replace(/[\\"*?[\]{}^]/g, "\\$&")}"`;
  const profile = `abi <abi/4.0>,\nprofile ${name} ${path}\nflags=(unconfined) { userns, }`;
  const file = `/etc/apparmor.d/${name}`;
  return `printf '%s\\n' ${quote(profile)} |\nsudo tee ${file} &&\nsudo apparmor_parser -r ${file}`;
}

function sysctl(machine: Machine, name: string): string | undefined {
  return machine.read(`/proc/sys/${name.replace(".", "/")}`);
}
