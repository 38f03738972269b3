import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, byId, call, type Schemas } from "../../api/client";
import { useAction } from "../../api/queries";
import { Button, CopyBox } from "../../ui/Button";
import { Card } from "../../ui/layout";
import { Loaded } from "../../ui/states";

export function Sharing({ link, canEdit }: { link: Schemas["Link"]; canEdit: boolean }): ReactNode {
  const share = useQuery({
    queryKey: ["share", link.id],
    queryFn: () => call(api.GET("/api/v1/links/{id}/share", byId(link.id))),
  });
  const toggle = useAction((isShared: boolean) =>
    isShared
      ? api.DELETE("/api/v1/links/{id}/share", byId(link.id))
      : api.POST("/api/v1/links/{id}/share", byId(link.id)),
  );
  return (
    <Card
      title="Shared statistics"
      description="A read-only page for people with no account. It does not show the destination."
    >
      <Loaded query={share} rows={1}>
        {({ url }) => (
          <>
            {url && <CopyBox text={url} label="Copy the link to the statistics" />}
            {canEdit ? (
              <Button
                className="self-start"
                busy={toggle.isPending}
                onClick={() => toggle.mutate(Boolean(url))}
              >
                {url ? "Stop sharing" : "Share"}
              </Button>
            ) : (
              !url && <p className="text-muted">They are not shared.</p>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
