import { expect, onTestFinished, test } from "vitest";
import { describeRefusal } from "../../src/domain/network.ts";
import { BUBBLEWRAP, findProgram } from "../support/programs.ts";
import { byRole, inTurn, startScriptedModel } from "../support/scripted-model.ts";
import { inFrontOf, selfSigned, site } from "../support/servers.ts";
import { createWorld } from "../support/world.ts";

test.skipIf(!findProgram(BUBBLEWRAP))(
  "for a user who is not root, Claude Code works over HTTPS with a key that it never holds, and mends a change whose check was refused a host",
  async () => {
    const tls = selfSigned();
    const [registry, cdn] = [
      await site("package", { host: "127.0.0.2", tls }),
      await site("", { host: "127.0.0.2", tls }),
    ];
    const database = await site("rows");
    const done = { answer: { outcome: "done", summary: "Wrote it." } };
    const write = (line: string) => ({
      tool: "Bash",
      input: { command: `env; curl -s ${cdn.url}; echo '${line}' > test.sh` },
    });
    const model = await startScriptedModel(
      byRole({
        plan: inTurn({ answer: { outcome: "plan", summary: "Write the test." } }),
        implement: (request) =>
          inTurn(write(request.prompt.includes("network.allow") ? "true" : `curl -sf ${cdn.url}`), done)(request),
        review: inTurn({ answer: { verdict: "approve", summary: "Right." } }),
      }),
    );
    onTestFinished(() => model.stop());
    const front = await inFrontOf(model.url, tls);
    const world = await createWorld({
      unprivileged: "nobody",
      env: { ...model.env, ANTHROPIC_BASE_URL: front.url, NODE_EXTRA_CA_CERTS: tls.file, CURL_CA_BUNDLE: tls.file },
      settings: {
        ...{ agent: { kind: "claude" }, sandbox: "auto", network: { allow: [registry.address, database.address] } },
        setup_command: `[ $(id -u) != 0 ] && curl -sf ${registry.url}`,
        check_command: `curl -sf ${database.url} && { [ ! -e test.sh ] || sh test.sh; }`,
      },
    });
    await world.file("Add a test", { labels: ["hydraflow-plan"] });
    await world.run();

    expect(await world.stage(), await world.lastComment()).toBe("merged");
    expect(world.read("test.sh")).toBe("true\n");
    expect(cdn.requests).toEqual([]);
    expect(new Set(front.headers.map((headers) => headers["x-api-key"]))).toEqual(new Set(["invented-key"]));
    const printed = model.requests.flatMap(({ toolResults }) => toolResults).join();
    expect(printed).toContain("HTTPS_PROXY=");
    expect(printed).not.toContain("invented-key");

    const refusal = describeRefusal(cdn.address);
    expect(await world.logs()).toContain(refusal);
    const { story, refused_hosts } = await world.json("explain", "1");
    expect(refused_hosts).toEqual([cdn.address]);
    expect(story.filter(({ text }: { text: string }) => text.includes(cdn.address))).toMatchObject([{ text: refusal }]);
  },
);

test.skipIf(!findProgram(BUBBLEWRAP))(
  "a set-up that is refused a host says so in the inbox, and once in explain",
  async () => {
    const setup_command = "seq 5000; curl -sf https://registry.invalid/left-pad https://mirror-[1-6].invalid";
    const agent = { kind: "command", command: ["echo", '{"answer": {"outcome": "plan", "summary": "Pad it."}}'] };
    const world = await createWorld({
      settings: { agent, sandbox: "auto", network: { allow: ["npm"] }, setup_command },
    });
    await world.file("Pad", { labels: ["hydraflow-plan"] });
    await world.run();

    expect(JSON.stringify(await world.json("inbox"))).toContain('add `- \\"registry.invalid\\"` under network.allow');
    expect((await world.text("explain", "1")).match(/refused\s+registry\.invalid/g)).toHaveLength(1);
  },
);

test.skipIf(!findProgram(BUBBLEWRAP))(
  "doctor names the host that an MCP server was refused as it started",
  async () => {
    const mcp_servers = { wiki: { command: ["curl", "-sf", "https://wiki.invalid"] } };
    const world = await createWorld({ settings: { sandbox: "auto", network: { allow: [] }, mcp_servers } });

    expect((await world.cli("doctor")).stdout.replace(/\s+/g, " ")).toContain(describeRefusal("wiki.invalid"));
  },
);

test("with a list and no sandbox, run refuses to start", async () => {
  const world = await createWorld({ settings: { sandbox: "off", network: { allow: [] } } });
  await world.file();
  const { exitCode, stderr } = await world.cli("run", "--until-idle");

  expect({ exitCode, stderr }).toEqual({
    exitCode: 1,
    stderr: expect.stringContaining("network.allow is set, and there is no sandbox"),
  });
  expect(world.calls).toEqual([]);
});
