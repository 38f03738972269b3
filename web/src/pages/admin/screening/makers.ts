import { skipToken, useQuery } from "@tanstack/react-query";
import { ANONYMOUS_WORKSPACE } from "../../../api/anonymous";
import { api, byId, call, type Schemas } from "../../../api/client";

/** Who made a link. It is undefined until the user is known. */
export function useMaker({ created_by, workspace_id }: Schemas["Link"]): string | undefined {
  const user = useQuery({
    queryKey: ["admin", "user", created_by],
    queryFn: created_by ? () => call(api.GET("/api/v1/admin/users/{id}", byId(created_by))) : skipToken,
    staleTime: 60_000,
  });
  if (created_by) return user.data?.email;
  return workspace_id === ANONYMOUS_WORKSPACE ? "someone with no account" : "a command";
}
