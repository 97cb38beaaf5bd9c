import { openGateway } from "../network/gateway.ts";
import type { Environment } from "../process/environment.ts";
import type { Confined, Launch, Sandbox } from "./sandbox.ts";

/** Cuts each program off from the network, and gives it a gateway of its own to what `allow` lists. */
export function withNetworkList(sandbox: Sandbox, allow: readonly string[], env: Environment): Sandbox {
  async function connect<L extends Launch>(launch: L, confine: (launch: L) => Promise<Confined>): Promise<Confined> {
    const { provider, onRefused = (): void => {} } = launch;
    const ownLoopback = sandbox.kind === "bubblewrap";
    const { forwards, close, ...invocation } = await openGateway(launch, {
      allow,
      env,
      ownLoopback,
      provider,
      onRefused,
    });
    try {
      const confined = await confine({ ...launch, ...invocation, loopbackOnly: forwards });
      return { ...confined, release: () => confined.release().finally(close) };
    } catch (error) {
      await close();
      throw error;
    }
  }
  return {
    kind: sandbox.kind,
    confine: (confinement) => connect(confinement, sandbox.confine),
    confineNetwork: (launch) => connect(launch, sandbox.confineNetwork),
  };
}
