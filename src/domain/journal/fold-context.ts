import type { z } from "zod";
import { directiveIn } from "../people/comment-text.ts";
import { CONTEXT_EVENTS } from "./context-events.ts";
import type { Event, EventOf } from "./events.ts";
import { type Patch, postKey } from "./patch.ts";
import { type HeardComment, heardComment, type IssueState } from "./state.ts";

type ContextEvent = z.infer<(typeof CONTEXT_EVENTS)[number]> | EventOf<"heard">;

const TYPES: ReadonlySet<string> = new Set(["heard", ...CONTEXT_EVENTS.map(({ shape }) => shape.type.value)]);

export function isContextEvent(event: Event): event is ContextEvent {
  return TYPES.has(event.type);
}

export function contextPatch(state: IssueState, event: ContextEvent, seq: number, at: number): Patch {
  const { change, forge } = state;
  switch (event.type) {
    case "heard":
      return addComment(state, event, seq, at);
    case "comment_changed":
      return changeComment(state, event);
    case "included": {
      const { id, author, body, on } = event;
      const comments = withComment(state, { id, author, body, on, at, included: true });
      return { comments, revision: state.revision + 1 };
    }
    case "comments_left_out":
      return { commentsLeftOut: event.authors };
    case "attachments_read":
      return { attachments: { given: event.given, leftOut: event.leftOut } };
    case "host_refused":
      return { refusedHosts: [...state.refusedHosts, event.entry] };

    case "lesson_taught":
      return { forge: { lessons: [...forge.lessons, { key: postKey(seq, at), text: event.text, by: event.by }] } };
    case "filing_lesson":
      return { forge: { lessons: forge.lessons.map((one, index) => (index === 0 ? { ...one, triedAt: at } : one)) } };
    case "lesson_filed":
      return { forge: { lessons: forge.lessons.slice(1) } };

    case "label_settings": {
      // A verdict of triage on another base's code is as out of date as one on another text.
      const revision = state.revision + (event.base === state.labelBase ? 0 : 1);
      return { settingLabels: event.labels, ignoredLabels: event.ignored, labelBase: event.base, revision };
    }
    case "children_labelled":
      return { epic: state.epic && { ...state.epic, labels: event.labels } };
    case "base_changed":
      return {
        change: {
          branches: change.branches && { ...change.branches, base: event.to },
          retargetedAt: at,
          unpushed: { ...change.unpushed, formerBase: event.from },
          proof: undefined,
          baseFailure: undefined,
        },
      };
    case "plan_outdated":
      return { planning: { outdated: event.reason } };

    case "blocked_by":
      return { forge: { blockers: event.blockers } };
    case "blockers_cleared":
      return { change: { clearedBlockers: { ...change.clearedBlockers, ...event.blockers } } };
  }
}

function addComment(state: IssueState, heard: EventOf<"heard">, seq: number, at: number): Patch {
  const { author, body, outsider, key, on } = heard;
  // A directive in a review takes its place after the comments so far.
  const id = key === undefined ? heard.id : (state.comments.at(-1)?.id ?? 0);
  const steer = guidanceIn(body);
  const guidance = steer ? state.guidance.length : undefined;
  return {
    comments: withComment(state, { id, author, body, outsider, key, on, at, guidance }),
    unvouched: outsider ? seq : state.unvouched,
    guidance: state.guidance.concat(steer || []),
    revision: state.revision + (directiveIn(body) || heard.refusal ? 0 : 1),
    change: { handledRemarks: state.change.handledRemarks.concat(key ?? []) },
    forge: key === undefined ? { seenComments: [...state.forge.seenComments, id] } : {},
  };
}

/**
 * A deleted comment is only marked, since a read that lags looks the same. If the next read brings it back, that is news:
 * a run may have begun without it.
 */
function changeComment(state: IssueState, { id, body }: EventOf<"comment_changed">): Patch {
  const before = heardComment(state, id);
  if (!before) return {};
  const { deleted: _, ...comment } = { ...before, body: body ?? before.body };
  const steer = body === undefined || before.included ? "" : guidanceIn(body);
  // Runs count the guidance that they have seen, so new words are added at the end, and the old leave a blank.
  const isNew = steer !== "" && (before.deleted || steer !== guidanceIn(before.body));
  const isNews = body !== undefined && (before.deleted || body !== before.body) && !directiveIn(body);
  const guidance = state.guidance.map((text, index) => (index !== before.guidance ? text : isNew ? "" : steer));
  return {
    comments: withComment(state, {
      ...comment,
      ...(body === undefined && { deleted: true }),
      ...(isNew && { guidance: guidance.length }),
    }),
    guidance: isNew ? [...guidance, steer] : guidance,
    revision: state.revision + (isNews ? 1 : 0),
  };
}

function guidanceIn(body: string): string {
  const directive = directiveIn(body);
  return directive?.verb === "steer" ? directive.text : "";
}

function withComment({ comments }: IssueState, comment: HeardComment): HeardComment[] {
  const index = comments.findIndex(({ id, key }) => id === comment.id && key === comment.key);
  return index >= 0 ? comments.with(index, comment) : [...comments, comment].sort((one, other) => one.id - other.id);
}
