import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { ANONYMOUS_WORKSPACE } from "../../api/anonymous";
import { api, call } from "../../api/client";
import { useMe, usePages } from "../../api/queries";
import { enter } from "../../shell/session";
import { FormDialog } from "../../ui/Dialog";
import { Input } from "../../ui/fields";
import { dateTime, number, plural } from "../../ui/format";
import { Card } from "../../ui/layout";
import { Empty, Paged } from "../../ui/states";
import { AuditRows } from "../audit/AuditRows";
import { DialogButton } from "./dialogs";
import { Fact, Facts } from "./Facts";
import { Fetching } from "./Fetching";
import { memberRoles } from "./roles";
import { Tags } from "./Tags";
import { UtmPresets } from "./UtmPresets";

export function Workspace(): ReactNode {
  const { workspace, can } = useMe();
  const isChangeable =
    can("workspace:manage") && workspace.name !== "default" && workspace.id !== ANONYMOUS_WORKSPACE;
  const rename = (close: () => void): ReactNode => (
    <FormDialog
      title="Rename the workspace"
      submit="Rename"
      onClose={close}
      action={(values) => api.PATCH("/api/v1/workspace", { body: { name: values.text("name").trim() } })}
    >
      <Input
        name="name"
        label="Name"
        hint="Small letters, digits and hyphens. Short links stay as they are."
        defaultValue={workspace.name}
        autoCapitalize="none"
        autoComplete="off"
        required
      />
    </FormDialog>
  );
  return (
    <>
      <Card
        title="Workspace"
        flush
        actions={isChangeable && <DialogButton dialog={rename}>Rename</DialogButton>}
      >
        <Facts>
          <Fact name="Name">{workspace.name}</Fact>
          <Fact name="Your role">{workspace.role ? memberRoles[workspace.role].name : "Not a member"}</Fact>
          <Fact name="Links">{number(workspace.links)}</Fact>
          <Fact name="Created">{dateTime(workspace.created_at)}</Fact>
        </Facts>
      </Card>
      <Fetching />
      <Tags />
      <UtmPresets />
      {can("workspace:manage") && <Trail />}
      {isChangeable && <Erase />}
    </>
  );
}

function Trail(): ReactNode {
  const entries = usePages(["workspace audit"], (cursor, signal) =>
    call(api.GET("/api/v1/workspace/audit", { params: { query: { cursor, limit: 5 } }, signal })),
  );
  return (
    <Card title="Audit trail" description="Who changed what in this workspace." flush>
      <Paged query={entries} empty={<Empty title="Nothing yet" />}>
        {(items) => <AuditRows entries={items} />}
      </Paged>
    </Card>
  );
}

function Erase(): ReactNode {
  const { name, links } = useMe().workspace;
  const dialog = (close: () => void): ReactNode => (
    <FormDialog
      title={`Erase ${name}?`}
      submit="Erase for good"
      variant="danger"
      onClose={close}
      action={() => api.DELETE("/api/v1/workspace").then(() => enter(undefined))}
    >
      <p className="text-muted">
        Its deleted links and their clicks are erased, and its members, domains, webhooks and API keys are
        removed. This cannot be undone.
      </p>
      <Input
        label="Type its name to confirm"
        pattern={name}
        title={name}
        autoCapitalize="none"
        autoComplete="off"
        required
      />
    </FormDialog>
  );
  return (
    <Card
      title="Erase this workspace"
      description={
        links ? (
          <>
            It still has{" "}
            <Link to="/" className="link">
              {plural(links, "link")}
            </Link>
            . A workspace can be erased once all its links are deleted.
          </>
        ) : (
          "This cannot be undone."
        )
      }
      actions={
        <DialogButton variant="danger" disabled={links > 0} dialog={dialog}>
          Erase workspace
        </DialogButton>
      }
    />
  );
}
