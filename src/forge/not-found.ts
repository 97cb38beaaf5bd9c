import type { Reply } from "../http/send.ts";

/**
 * A forge in trouble can answer 404 to everything for a while. So a 404 is returned only if the repository then
 * answers, and the request still gets a 404 after that. `assertRepositoryAnswers` must really ask the server.
 */
export async function confirmNotFound(
  request: () => Promise<Reply>,
  assertRepositoryAnswers: () => Promise<void>,
): Promise<Reply> {
  const reply = await request();
  if (reply.status !== 404) return reply;
  await assertRepositoryAnswers();
  return request();
}
