import { request } from "node:http";
import { describe, expect, it } from "vitest";
import { UsageError } from "../../../src/domain/errors.ts";
import { listen } from "../../http/support.ts";
import { giteaMissing, giteaRepository } from "../../support/gitea.ts";
import { answerOnce } from "../../support/proxy.ts";
import { connect } from "../server-contract.ts";

const text = async (file: { read(): Promise<Uint8Array> }) => Buffer.from(await file.read()).toString();
const file = (name: string, content = name) => ({ name, bytes: Buffer.from(content) });
const pathOf = (link: string) => link.replace(/.*\(|\)/g, "");

/** Our adapter reaches the server by another address than its ROOT_URL, and under a sub-path. */
async function start() {
  const remote = await giteaRepository();
  const seen: string[] = [];
  const gateway = await listen((incoming, outgoing) => {
    const { method, headers } = incoming;
    const path = incoming.url?.replace(/^\/git\//, "/") ?? "";
    seen.push(`${method} ${path.replace(/^\/api\/v1\/repos\/[^/]+\/[^/]+|\?.*/g, "")}`);
    const onward = request(remote.server.url + path, { method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    incoming.pipe(onward);
  });
  const { forge } = await connect(remote, remote.token, { apiUrl: `${gateway}/git/api/v1` });
  const list = async (number: number, texts: { comment?: number; body: string }[]) =>
    await forge.listAttachments(number, texts);
  return { remote, forge, list, seen, gateway };
}

describe.skipIf(giteaMissing)("attachments on a real Gitea", () => {
  it("lists the files of the given texts once each, and reads none of another private repository", async () => {
    const { remote, list, seen, gateway } = await start();
    const { maintainer, server } = remote;
    const other = await giteaRepository();
    const [number, earlier] = [await maintainer.file({ title: "Title" }), await maintainer.file({ title: "Other" })];
    const cart = pathOf(await maintainer.attach(number, "cart.png", "pixels"));
    await maintainer.attach(number, "crash.log", "trace");
    const comment = await maintainer.comment(number, "More");
    await maintainer.attach(number, "empty.txt", "", comment);
    await maintainer.attach(number, "other.txt", "not given", await maintainer.comment(number, "Left out"));
    const onIssue = pathOf(await maintainer.attach(earlier, "a.txt", "from an issue"));
    const onComment = pathOf(
      await maintainer.attach(earlier, "b.txt", "from a comment", await maintainer.comment(earlier, "x")),
    );
    const secret = await other.maintainer.attach(await other.maintainer.file({ title: "Keys" }), "keys.txt", "secret");

    const unknown = "/attachments/0a1b2c3d-1111-2222-3333-444455556666";
    const body = `<img src="${cart.slice(1)}"> ![](${cart}) GET ${unknown} [x](https://example.com${unknown}) [y](${unknown}/../../api/v1/user)`;
    const reply = `${server.url}${cart}, [a.txt](${server.url}/${remote.settings.repo}${onIssue}) [b.txt](${gateway}/git${onComment}) ${secret}`;
    const files = await list(number, [{ body }, { comment, body: reply }]);
    expect(files).toMatchObject([
      { name: "cart.png", comment: undefined, size: 6, at: expect.any(Number) },
      { name: "crash.log", comment: undefined, at: expect.any(Number) },
      ...["a.txt", "b.txt", "keys.txt"].map((name) => ({ name, comment, at: undefined })),
      { name: "empty.txt", comment, at: expect.any(Number) },
    ]);
    expect(seen.join()).not.toContain("/attachments/");

    const contents = await Promise.all(files.map((each) => text(each).catch((error) => error.message)));
    const refused = expect.stringContaining("not attached to an issue of this repository");
    expect(contents).toEqual(["pixels", "trace", "from an issue", "from a comment", refused, ""]);
    const scans = () => seen.splice(0).filter((line) => line === "GET /issues").length;
    // The second page is the empty one that ends the list.
    expect(scans()).toBe(2);
    await Promise.allSettled((await list(number, [{ body: reply }])).map(text));
    expect(scans()).toBe(0);
    answerOnce(/attachments/, () => Response.json({ status: "maintenance" }));
    await expect(files[0].read()).rejects.toThrow("A proxy may have answered");
  });

  it("uploads files before the label or the comment, and says what became of a write that failed", async () => {
    const { remote, forge, list, seen } = await start();
    const issue = { title: "Title", body: "Body", labels: ["start"] };
    const writes = () => seen.splice(0).filter((line) => !line.startsWith("GET") && line !== "POST /labels");
    await expect(forge.createIssues([issue, { ...issue, attachments: [file("a.exe")] }])).rejects.toThrow(UsageError);
    await expect(forge.createComment(1, "Text", [file("a.exe")])).rejects.toThrow(/takes only .*\.log/);
    answerOnce(/settings\/attachment/, () => Response.json({ enabled: true, allowed_types: "*/*", max_size: 1 }));
    await expect(forge.createComment(1, "Text", [file("a.exe", "a".repeat(2e6))])).rejects.toThrow("up to 1 MB");
    expect(writes()).toEqual([]);

    await forge.createIssues([{ ...issue, attachments: [file('ü "1".LOG', "trace")] }]);
    const comment = await forge.createComment(1, "Text", [file("a](b).png", "pixels")]);
    expect(writes()).toEqual(
      ["", "/1/assets", "/1/labels", "/1/assets", "/1/comments"].map((end) => `POST /issues${end}`),
    );
    const [{ body }] = (await forge.readIssue(1))?.comments ?? [];
    const files = await list(1, [{ body: "Body" }, { comment, body }]);
    expect(files).toMatchObject([{ name: 'ü "1".LOG' }, { name: "a](b).png", comment, at: undefined }]);
    expect(await Promise.all(files.map(text))).toEqual(["trace", "pixels"]);

    const attachments = [file("first.log"), file("second.log")];
    const failSecond = () => answerOnce(/second\.log/, () => new Response("", { status: 413 }));
    failSecond();
    await expect(forge.createComment(1, "Again", attachments)).rejects.toThrow("not posted. second.log could not be");
    expect(await remote.api("maintainer", "GET", "/issues/1")).toMatchObject({ comments: 1, assets: { length: 2 } });
    failSecond();
    await expect(forge.createIssues([{ ...issue, attachments }])).rejects.toThrow("#2 is filed, but not started");
    expect((await forge.readIssue(2))?.labels).toEqual([]);
  });
});
