// What is read from the API is cached here, and read again after any change.
import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  type QueryKey,
  queryOptions,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { toast } from "../ui/toasts";
import { ApiError, api, call, type Schemas, setCsrfToken } from "./client";

/** A session that has ended, or a workspace that has been left, is dealt with by the shell. */
function recheckSession(error: Error): void {
  if (error instanceof ApiError && (error.code === "UNAUTHORIZED" || error.code === "NOT_FOUND")) {
    void queryClient.invalidateQueries({ queryKey: ["me"] }, { cancelRefetch: false });
  }
}

export const queryClient: QueryClient = new QueryClient({
  defaultOptions: {
    queries: {
      networkMode: "always",
      retry: (count, error) =>
        count < 1 && error instanceof ApiError && (!error.status || error.status >= 500),
    },
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({
    onError: (error, query) => query.queryKey[0] !== "me" && recheckSession(error),
  }),
  mutationCache: new MutationCache({
    onError: recheckSession,
    onSuccess: () => void queryClient.invalidateQueries(),
  }),
});

export const meQuery = queryOptions({
  queryKey: ["me"],
  queryFn: async (): Promise<Schemas["Profile"]> => {
    const me = await call(api.GET("/api/v1/me"));
    setCsrfToken(me.csrf_token ?? "");
    return me;
  },
});

export type Me = Schemas["Profile"] & { can: (permission: Schemas["Permission"]) => boolean };

/** The signed-in user. The shell shows no page until they are known. */
export function useMe(): Me {
  const me = useQuery({ ...meQuery, staleTime: 60_000 }).data as Schemas["Profile"];
  return { ...me, can: (permission) => me.permissions.includes(permission) };
}

export function useWaysIn(): UseQueryResult<Schemas["WaysIn"]> {
  return useQuery({ queryKey: ["ways in"], queryFn: () => call(api.GET("/api/v1/auth")) });
}

export function useDomains(): UseQueryResult<Schemas["Domain"][]> {
  const read = () => call(api.GET("/api/v1/domains", { params: { query: { limit: 1000 } } }));
  return useQuery({ queryKey: ["domains"], queryFn: async () => (await read()).items, staleTime: 60_000 });
}

export function useTags(): UseQueryResult<Schemas["Tag"][]> {
  const read = () => call(api.GET("/api/v1/tags", { params: { query: { limit: 1000 } } }));
  return useQuery({ queryKey: ["tags"], queryFn: async () => (await read()).items, staleTime: 60_000 });
}

export const workspaceSettingsQuery = queryOptions({
  queryKey: ["workspace settings"],
  queryFn: () => call(api.GET("/api/v1/workspace/settings")),
  staleTime: 60_000,
});

/** A list that is read a page at a time. Its `data` is all the items so far. */
export function usePages<T>(
  queryKey: QueryKey,
  read: (
    cursor: string | undefined,
    signal: AbortSignal,
  ) => Promise<{ items: T[]; next_cursor: string | null }>,
  refetchInterval?: number,
): UseInfiniteQueryResult<T[]> {
  return useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam, signal }) => read(pageParam, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    placeholderData: keepPreviousData,
    refetchInterval,
  });
}

/** A change that has no form to show its error in, and so shows it as a toast. */
export function useAction<Input = void>(
  change: (input: Input) => Promise<unknown>,
  done?: string,
): UseMutationResult<unknown, Error, Input> {
  return useMutation({
    mutationFn: change,
    onSuccess: () => void (done && toast(done)),
    onError: (error) => toast(sentence(error.message), { isError: true }),
  });
}

/** The API's messages start in lower case and have no full stop. */
export function sentence(message: string): string {
  const text = message
    .replace(/^[a-z]+(?= )/, (word) => word.charAt(0).toUpperCase() + word.slice(1))
    .replace(/`([^`]*)`/g, "“$1”");
  return /[.!?]$/.test(text) ? text : `${text}.`;
}
