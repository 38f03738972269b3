import { type UseInfiniteQueryResult, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api, byId, call, type Schemas } from "../../../api/client";
import { useAction, usePages } from "../../../api/queries";

export function useScreening(): UseQueryResult<Schemas["Screening"]> {
  return useQuery({
    queryKey: ["admin", "screening"],
    queryFn: () => call(api.GET("/api/v1/admin/screening")),
    refetchInterval: ({ state }) => (state.data?.rescanning ? 2000 : 30_000),
  });
}

/** Brands are left out unless they are asked for. */
export function useEntries(filter: {
  subject?: Schemas["ListSubject"];
  action?: Schemas["ListAction"];
}): UseInfiniteQueryResult<Schemas["ListEntry"][]> {
  async function read(cursor: string | undefined, signal: AbortSignal): Promise<Schemas["Page_ListEntry"]> {
    const query = { ...filter, cursor };
    const page = await call(api.GET("/api/v1/admin/screening/entries", { params: { query }, signal }));
    const items = page.items.filter(({ subject }) => filter.subject || subject !== "brand");
    return items.length || !page.next_cursor ? { ...page, items } : read(page.next_cursor, signal);
  }
  return usePages(["admin", "entries", filter], read);
}

export function addEntries(body: Schemas["NewListEntries"]): Promise<Schemas["Page_ListEntry"]> {
  return call(api.POST("/api/v1/admin/screening/entries", { body }));
}

export function useRemoval(): ReturnType<typeof useAction<string>> {
  return useAction(
    (id: string) => api.DELETE("/api/v1/admin/screening/entries/{id}", byId(id)),
    "The entry is removed.",
  );
}
