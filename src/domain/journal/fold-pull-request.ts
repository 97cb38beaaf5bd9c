import type { z } from "zod";
import type { EventOf } from "./events.ts";
import { type Patch, postKey } from "./patch.ts";
import type { PULL_REQUEST_EVENTS } from "./pull-request-events.ts";
import type { IssueState } from "./state.ts";

type PullRequestEvent = Exclude<z.infer<(typeof PULL_REQUEST_EVENTS)[number]>, { type: "taken_over" }>;

export function pullRequestPatch(state: IssueState, event: PullRequestEvent, seq: number, at: number): Patch {
  const { planning, change, forge } = state;
  const pullRequest = change.pullRequest?.number ?? 0;
  switch (event.type) {
    case "remarked":
      return { change: { remarks: [...change.remarks, { ...event.remark, at }] } };
    case "remark_changed": {
      const remarks = change.remarks.map((one) => (one.key === event.key ? { ...one, body: event.body } : one));
      return { change: { remarks } };
    }
    case "requested": {
      const { key, author, text: body } = event;
      const remark = { key, pullRequest, author, body, asksChanges: true, earlier: [], at };
      return { change: { remarks: [...change.remarks, remark] } };
    }
    case "requests_passed_on":
      return answerRemarks(state, { answers: change.remarks.map(({ key }) => ({ key })) });
    case "remarks_answered":
      return answerRemarks(state, event);
    case "remarks_deferred":
      return { change: { deferredRemarks: change.remarks.map(({ key }) => key) } };
    case "reply": {
      const { type: _, ...reply } = event;
      return { forge: { replies: [...forge.replies, { ...reply, key: postKey(seq, at), pullRequest }] } };
    }
    case "replying":
      return { forge: { replyingAt: at } };
    case "replied":
      return { forge: { replyingAt: undefined, replies: forge.replies.filter(({ key }) => key !== event.key) } };

    case "described":
      return { planning: { plan: planning.plan && { ...planning.plan, described: event.words } } };
    case "text_shown":
      return { change: { shown: event.shown } };

    case "pull_request_adopted":
      return { adopted: true };
    case "agent_edited": {
      const others = change.agentEdits.filter(({ commit }) => commit !== event.edit.commit);
      return { change: { agentEdits: [...others, event.edit] } };
    }
    case "built_on": {
      const { branch: builtOn, commit = change.unpushed.commit } = event;
      return { change: { unpushed: { ...change.unpushed, builtOn, commit } } };
    }
  }
}

function answerRemarks(
  { change }: IssueState,
  { answers, run, commit, stillOpen }: Omit<EventOf<"remarks_answered">, "type">,
): Patch {
  const replies = new Map(answers.map(({ key, reply }) => [key, reply]));
  const remarks = change.remarks.map((remark) =>
    replies.has(remark.key) ? { ...remark, reply: replies.get(remark.key) ?? remark.reply } : remark,
  );
  const answeredRun = run ?? change.answeredRun;
  if (stillOpen) return { change: { remarks, answeredRun } };
  const answered = remarks.filter(({ key }) => replies.has(key)).map((remark) => ({ ...remark, run, commit }));
  return {
    change: {
      remarks: remarks.filter(({ key }) => !replies.has(key)),
      answeredRun,
      answeredRemarks: [...change.answeredRemarks, ...answered],
      handledRemarks: [...change.handledRemarks, ...replies.keys()],
    },
    // One stay can hold a long conversation, whose failures must not add up.
    stay: run === undefined ? {} : { attemptsUsed: 0 },
  };
}
