import { expect, it } from "vitest";
import { UsageError } from "../../../src/domain/errors.ts";
import { fileLinksIn, signedLinkIn } from "../../../src/forge/github/attachment-links.ts";
import { siteOf } from "../../../src/forge/github/transport.ts";
import { asApp, connect, gitHubFixture } from "./fixture.ts";

const ID = "0a1b2c3d-1111-2222-3333-444455556666";
const GITHUB = siteOf({ apiUrl: undefined });
const text = async (file: { read(): Promise<Uint8Array> }) => Buffer.from(await file.read()).toString();

it.each([
  [`![Cart](https://github.com/user-attachments/assets/${ID} "title")`, "Cart"],
  [`<img width="5" alt="A cart"\n src='https://github.com/user-attachments/assets/${ID}' />`, "A cart"],
  [`See **https://github.com/acme/shop/assets/7/${ID}**.`, ID],
  [`[![Cart](https://user-images.githubusercontent.com/7/8-${ID}.jpg)](https://example.com)`, "Cart.jpg"],
  [`![a.png](https://private-user-images.githubusercontent.com/7/8-${ID}.png?jwt=old)`, "a.png"],
  ["[the log](https://github.com/user-attachments/files/12/crash%20%C3%BC.log)", "crash ü.log"],
  ["(https://github.com/acme/shop/files/12/100%.txt)", "100%.txt"],
  ["[1]: https://github.com/acme/shop/files/12/a.tar.gz\r\n", "a.tar.gz"],
])("finds the attachment in %s", (markdown, name) => {
  expect(fileLinksIn(markdown, GITHUB)).toMatchObject([{ name, url: expect.not.stringContaining("?") }]);
});

it.each([
  `https://example.com/user-attachments/assets/${ID}`,
  `https://github.com.example.com/user-attachments/assets/${ID}`,
  `https://github.com@example.com/user-attachments/assets/${ID}`,
  `http://github.com/user-attachments/assets/${ID}`,
  "https://github.com/user-attachments/files/1/../../../acme/secret/raw/main/key",
  "https://github.com/user-attachments/files/1/..%2F..%2Fsettings",
  "https://github.com/acme/shop/pull/1/files",
  "GET /user-attachments/files/1/a.log",
])("takes %s for no attachment", (markdown) => {
  expect(fileLinksIn(markdown, GITHUB)).toEqual([]);
});

it("knows an Enterprise Server's own hosts, and takes a signed link from no other", () => {
  const site = siteOf({ apiUrl: "https://git.example.com/api/v3" });
  const own = [
    `https://git.example.com/storage/user/5/files/${ID}`,
    `https://media.git.example.com/user/5/files/${ID}`,
  ];
  const other = `https://private-user-images.githubusercontent.com/7/8-${ID}.png?jwt=x`;
  expect(fileLinksIn([...own, other].join(" "), site).map(({ url }) => url)).toEqual(own);
  const html = `<a href="${other}"><img src="${own[1]}?token=a&amp;b=c"></a>`;
  expect(signedLinkIn(html, ID, site)?.url).toBe(`${own[1]}?token=a&b=c`);
  expect(signedLinkIn(html, ID, GITHUB)).toEqual({ url: other, extension: ".png" });
});

it("reads a private repository's files, by signed links that are fresh, and pays only for texts with an image", async () => {
  const { github, forge, cost, time } = await gitHubFixture();
  github.state.options.private = true;
  const { maintainer } = github;
  const body = `${maintainer.upload("cart.png", "pixels")} ${maintainer.upload("crash.log", "trace")}`;
  const number = await maintainer.file({ title: "Title", body });
  const reply = `${body} ${maintainer.upload("after.jpg", "more pixels")}`;
  const comment = await maintainer.comment(number, reply);
  await maintainer.attach(number, "other.png", "not given", await maintainer.comment(number, "Other"));
  const texts = [{ body }, { comment, body: reply }];
  const list = async () => await forge.listAttachments(number, texts);

  expect(await cost(async () => forge.listAttachments(number, [{ body: "https://example.com/a.png" }]))).toEqual([]);
  expect(await cost(list)).toHaveLength(2);
  github.advanceClock(600);
  time.skipped += 600_000;
  expect(await cost(list)).toEqual([]);
  const files = await list();
  expect(files.map(({ name, comment }) => [name, comment])).toEqual([
    ["cart.png", undefined],
    ["crash.log", undefined],
    ["after.jpg", comment],
  ]);
  expect(await Promise.all(files.map(text))).toEqual(["pixels", "trace", "more pixels"]);

  const [image, log] = (await connect(github, asApp(github)).forge.listAttachments(number, texts)) ?? [];
  expect(await text(image)).toBe("pixels");
  await expect(log.read()).rejects.toThrow("only to a classic token");
});

it("does not lend the token to a public repository's links", async () => {
  const { github, forge } = await gitHubFixture();
  const secret = github.addRepository("acme/secret", { options: { private: true } });
  const body = `${github.outsider.upload("own.log", "own")} ${secret.maintainer.upload("keys.txt", "secret")}`;
  const [own, foreign] = (await forge.listAttachments(1, [{ body }])) ?? [];
  expect(await text(own)).toBe("own");
  await expect(foreign.read()).rejects.toThrow("belong to another repository");
});

it("refuses to attach a file before it writes anything", async () => {
  const { github, forge } = await gitHubFixture();
  const attachments = [{ name: "a.log", bytes: Buffer.from("a") }];
  const issue = { title: "Title", body: "", labels: [] };
  await expect(forge.createIssues([issue, { ...issue, attachments }])).rejects.toThrow(UsageError);
  await expect(forge.createComment(1, "Text", attachments)).rejects.toThrow("in the browser");
  expect(github.requests).toEqual([]);
});
