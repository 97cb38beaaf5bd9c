import { QueryClient, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Board, Card } from "../src/app/operations/board.ts";
import type { InboxItem } from "../src/app/operations/inbox.ts";
import type { IssueRef } from "../src/domain/issue.ts";
import { type TrainStatus, trainOf } from "../src/domain/text/train-text.ts";
import { getJson, isRefusal } from "./api.ts";

export const queryClient = new QueryClient({
  defaultOptions: {
    // A server on loopback is reachable even when the browser reports being offline.
    queries: { networkMode: "always", retry: (failures, error) => failures < 2 && !isRefusal(error) },
  },
});

/** The live connection keeps both of these fresh, so neither goes stale with time. */
export function useBoard(): UseQueryResult<Board> {
  return useQuery({
    queryKey: ["board"],
    queryFn: ({ signal }) => getJson<Board>("/api/board", signal),
    staleTime: Number.POSITIVE_INFINITY,
    retryOnMount: false,
    // Comparing thousands of cards on each update costs more than it saves: unchanged ones keep their identity anyway.
    structuralSharing: false,
  });
}

export function useInbox(): UseQueryResult<{ items: InboxItem[] }> {
  return useQuery({
    queryKey: ["inbox"],
    queryFn: ({ signal }) => getJson<{ items: InboxItem[] }>("/api/inbox", signal),
    staleTime: Number.POSITIVE_INFINITY,
    // The page keeps every card that it has shown, so it must not start from an old list.
    gcTime: 0,
  });
}

export function useSeveralRepos(): boolean {
  return (useBoard().data?.repos.length ?? 0) > 1;
}

/** The merge train, while the issue is in line for it. */
export function useTrain(issue: IssueRef): TrainStatus | undefined {
  return trainOf(useBoard().data?.overview.trains ?? [], issue);
}

/** The issue as it stands, unless it is too old to be on the board. */
export function useCard({ repo, number }: IssueRef): Card | undefined {
  return useBoard().data?.cards.find((card) => card.repo === repo && card.number === number);
}
