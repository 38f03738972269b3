import type { ReactNode } from "react";
import { api, call, type Schemas } from "../../api/client";
import { useAction, useMe, usePages } from "../../api/queries";
import { Button } from "../../ui/Button";
import { Card } from "../../ui/layout";
import { Empty, Paged } from "../../ui/states";
import { AuditRows } from "../audit/AuditRows";

export function History({ link: { id, version: current } }: { link: Schemas["Link"] }): ReactNode {
  const canRestore = useMe().can("links:write");
  const history = usePages(["history", id], (cursor) =>
    call(api.GET("/api/v1/links/{id}/history", { params: { path: { id }, query: { cursor, limit: 10 } } })),
  );
  const restore = useAction(
    (version: number) =>
      api.POST("/api/v1/links/{id}/history/{version}/restore", { params: { path: { id, version } } }),
    "That version is back. The slugs and the password stay as they are.",
  );
  function action(entry: Schemas["AuditEntry"]): ReactNode {
    const { version } = (entry.new ?? {}) as { version?: number };
    if (!canRestore || !version || version === current || entry.kind === "link.deleted") return null;
    return (
      <Button aria-label={`Restore version ${version}`} onClick={() => restore.mutate(version)}>
        Restore
      </Button>
    );
  }
  return (
    <Card flush title="History">
      <Paged query={history} empty={<Empty title="Nothing has happened yet" />}>
        {(entries) => <AuditRows entries={entries} action={action} />}
      </Paged>
    </Card>
  );
}
