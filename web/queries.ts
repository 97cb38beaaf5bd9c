import { QueryClient, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Board } from "../src/app/operations/board.ts";
import type { InboxItem } from "../src/app/operations/inbox.ts";
import { ApiError, getJson } from "./api.ts";

export function createQueryClient(): QueryClient {
  const isRetryable = (error: Error): boolean =>
    !(error instanceof ApiError && error.status >= 400 && error.status < 500);
  return new QueryClient({
    defaultOptions: {
      // A server on loopback is reachable even when the browser reports being offline.
      queries: { networkMode: "always", retry: (failures, error) => failures < 2 && isRetryable(error) },
      mutations: { networkMode: "always" },
    },
  });
}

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
  });
}

export function useSeveralRepos(): boolean {
  return (useBoard().data?.repos.length ?? 0) > 1;
}
