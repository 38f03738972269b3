import type { ReactNode } from "react";
import { api, type Schemas } from "../../api/client";
import { enter } from "../../shell/session";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Form, Submit } from "../../ui/Form";
import { plural } from "../../ui/format";
import { Card } from "../../ui/layout";
import { Loaded, Note } from "../../ui/states";
import { type Closable, CurrentPassword, confirmation, DialogButton } from "./dialogs";
import { useLoneWorkspaces } from "./queries";

export function EraseAccount(): ReactNode {
  return (
    <Card
      title="Erase your account"
      description="The workspaces that you are alone in go with it. This cannot be undone."
      actions={
        <DialogButton variant="danger" dialog={(close) => <EraseDialog onClose={close} />}>
          Erase account
        </DialogButton>
      }
    />
  );
}

function EraseDialog({ onClose }: Closable): ReactNode {
  return (
    <Dialog title="Erase your account?" onClose={onClose}>
      <Loaded query={useLoneWorkspaces()}>
        {(workspaces) => (
          <Form
            action={(values) =>
              api.POST("/api/v1/me/erase", confirmation(values)).then(() => enter(undefined, "login"))
            }
          >
            <Losses workspaces={workspaces} />
            <p className="text-muted">
              Your API keys stop working. Your links in other workspaces stay. This cannot be undone.
            </p>
            <CurrentPassword />
            <div className="order-last flex justify-end gap-2">
              <Button onClick={onClose}>Cancel</Button>
              <Submit variant="danger">Erase for good</Submit>
            </div>
          </Form>
        )}
      </Loaded>
    </Dialog>
  );
}

function Losses({ workspaces }: { workspaces: Schemas["Workspace"][] }): ReactNode {
  if (!workspaces.length) return <Note>No workspace and no link goes with it.</Note>;
  const links = workspaces.reduce((sum, workspace) => sum + workspace.links, 0);
  return (
    <Note tone="warn">
      It also erases {plural(workspaces.length, "workspace")} and {plural(links, "link")}, with all their
      clicks:
      <ul className="mt-1.5 flex flex-col gap-1">
        {workspaces.map(({ id, name, links }) => (
          <li key={id} className="flex justify-between gap-3">
            <b>{name}</b>
            <span className="shrink-0">{plural(links, "link")}</span>
          </li>
        ))}
      </ul>
    </Note>
  );
}
