import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { api, byId, type Schemas } from "../../api/client";
import { useAction, useMe } from "../../api/queries";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { plural } from "../../ui/format";
import { Card } from "../../ui/layout";
import { setDeleted, setDisabled } from "../links/changes";

export function Endings({ link }: { link: Schemas["Link"] }): ReactNode {
  const navigate = useNavigate();
  const canErase = useMe().can("workspace:manage");
  const [dialog, setDialog] = useState<"clicks" | "link">();
  const { mutate } = useAction((change: () => Promise<void>) => change());
  const onClose = (): void => setDialog(undefined);
  return (
    <Card title="Switch off or erase" description="Disabling and deleting can be undone. Erasing cannot.">
      <div className="grid grid-cols-2 gap-2">
        {link.status !== "deleted" && (
          <>
            <Button onClick={() => mutate(() => setDisabled([link.id], !link.disabled))}>
              {link.disabled ? "Enable" : "Disable"}
            </Button>
            <Button onClick={() => mutate(() => setDeleted([link.id], true))}>Delete</Button>
          </>
        )}
        <Button variant="danger" onClick={() => setDialog("clicks")}>
          Erase its clicks
        </Button>
        {canErase && (
          <Button variant="danger" onClick={() => setDialog("link")}>
            Erase the link
          </Button>
        )}
      </div>
      {dialog === "clicks" && (
        <FormDialog
          title={`Erase ${plural(link.clicks, "click")}?`}
          submit="Erase"
          variant="danger"
          onClose={onClose}
          action={() => api.DELETE("/api/v1/links/{id}/clicks", byId(link.id))}
        >
          <p>They leave every statistic, for good. The link goes on working.</p>
        </FormDialog>
      )}
      {dialog === "link" && (
        <FormDialog
          title="Erase this link for good?"
          submit="Erase"
          variant="danger"
          onClose={onClose}
          action={() => api.POST("/api/v1/links/{id}/erase", byId(link.id)).then(() => navigate({ to: "/" }))}
        >
          <p>
            Its destination, history and {plural(link.clicks, "click")} cannot be brought back. Visitors are
            told that it was removed.
          </p>
        </FormDialog>
      )}
    </Card>
  );
}
