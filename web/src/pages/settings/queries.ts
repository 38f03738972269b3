import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api, call, type Schemas } from "../../api/client";

export async function readOwnWorkspaces(): Promise<Schemas["Workspace"][]> {
  return (await call(api.GET("/api/v1/workspaces", { params: { query: { limit: 1000 } } }))).items;
}

/** The name of one of the user's workspaces, by its id. */
export function useWorkspaceName(): (id: string) => string | undefined {
  const { data } = useQuery({ queryKey: ["workspace names"], queryFn: readOwnWorkspaces });
  return (id) => data?.find((workspace) => workspace.id === id)?.name;
}

/** Those that go with the user's account, since nobody else is in them. `default` always stays. */
export function useLoneWorkspaces(): UseQueryResult<Schemas["Workspace"][]> {
  async function read(): Promise<Schemas["Workspace"][]> {
    const all = (await readOwnWorkspaces()).filter(({ name }) => name !== "default");
    const members = await Promise.all(
      all.map(({ id }) =>
        call(
          api.GET("/api/v1/workspace/members", {
            params: { query: { limit: 2 }, header: { "X-Workspace": id } },
          }),
        ),
      ),
    );
    return all.filter((_, index) => members[index]?.items.length === 1);
  }
  // An answer from earlier could understate what is about to be erased.
  return useQuery({ queryKey: ["lone workspaces"], queryFn: read, gcTime: 0 });
}
