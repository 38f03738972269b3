import { LogOut, UserCog, UserMinus, UserPlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, byId, call, type Schemas } from "../../api/client";
import { useMe, usePages } from "../../api/queries";
import { enter } from "../../shell/session";
import { FormDialog } from "../../ui/Dialog";
import { Badge, Card, Rows } from "../../ui/layout";
import { Menu, MenuItem } from "../../ui/Menu";
import { Empty, Note, Paged } from "../../ui/states";
import { type Closable, DialogButton } from "./dialogs";
import { Invitations, Invite } from "./Invitations";
import { memberRoles, RoleChoice } from "./roles";

type Member = Schemas["Member"];

export function Members(): ReactNode {
  const { workspace, can } = useMe();
  const isManager = can("workspace:manage");
  const members = usePages(["members"], (cursor, signal) =>
    call(api.GET("/api/v1/workspace/members", { params: { query: { cursor } }, signal })),
  );
  return (
    <>
      <Card
        title="Members"
        description={`Who shares the links and statistics of ${workspace.name}.`}
        flush
        actions={
          isManager && (
            <DialogButton
              variant="primary"
              icon={<UserPlus />}
              dialog={(close) => <Invite onClose={close} />}
            >
              Invite
            </DialogButton>
          )
        }
      >
        <Paged query={members} empty={<Empty title="No members" />}>
          {(items) => (
            <Rows>
              {items.map((member) => (
                <MemberRow key={member.user_id} member={member} />
              ))}
            </Rows>
          )}
        </Paged>
      </Card>
      {isManager && <Invitations />}
    </>
  );
}

function MemberRow({ member }: { member: Member }): ReactNode {
  const { user, workspace, can } = useMe();
  const [Open, setOpen] = useState<typeof ChangeRole>();
  const isMe = member.user_id === user.id;
  // A sponsor has to be removed by another owner, and an admin never leaves `default`.
  const isFixed =
    isMe &&
    (workspace.sponsor_id === user.id
      ? user.role !== "admin"
      : workspace.name === "default" && user.role === "admin");
  const hasMenu = !isFixed && (isMe || can("workspace:manage"));
  return (
    <li className="flex items-center gap-3 py-3 pr-2 pl-4">
      <span
        aria-hidden
        className="grid size-8 shrink-0 place-items-center rounded-full bg-accent-soft font-semibold text-accent uppercase"
      >
        {member.email[0]}
      </span>
      <div className="min-w-0 flex-1">
        <div className="wrap-anywhere font-medium">
          {member.email} {isMe && <Badge>You</Badge>}
        </div>
        <div className="mt-0.5 text-muted text-xs">
          {memberRoles[member.role].name}
          {workspace.sponsor_id === member.user_id && ` · The workspace has ${isMe ? "your" : "their"} plan`}
        </div>
      </div>
      {hasMenu && (
        <Menu label={`Manage ${member.email}`}>
          {can("workspace:manage") && (
            <MenuItem icon={<UserCog />} onSelect={() => setOpen(() => ChangeRole)}>
              Change role
            </MenuItem>
          )}
          <MenuItem
            danger
            icon={isMe ? <LogOut /> : <UserMinus />}
            onSelect={() => setOpen(() => (isMe ? Leave : Remove))}
          >
            {isMe ? "Leave" : "Remove"}
          </MenuItem>
        </Menu>
      )}
      {Open && <Open member={member} onClose={() => setOpen(undefined)} />}
    </li>
  );
}

function ChangeRole({ member, onClose }: Closable & { member: Member }): ReactNode {
  return (
    <FormDialog
      title={member.email}
      submit="Change role"
      onClose={onClose}
      action={(values) =>
        api.PATCH("/api/v1/workspace/members/{id}", {
          ...byId(member.user_id),
          body: { role: values.text("role") as Member["role"] },
        })
      }
    >
      <RoleChoice initial={member.role} />
      <Takeover member={member} />
    </FormDialog>
  );
}

function Remove({ member, onClose }: Closable & { member: Member }): ReactNode {
  return (
    <FormDialog
      title={`Remove ${member.email}?`}
      submit="Remove"
      variant="danger"
      onClose={onClose}
      action={() => api.DELETE("/api/v1/workspace/members/{id}", byId(member.user_id))}
    >
      <p className="text-muted">
        Their links stay and go on working. Their API keys for this workspace are revoked.
      </p>
      <Takeover member={member} />
    </FormDialog>
  );
}

function Leave({ member, onClose }: Closable & { member: Member }): ReactNode {
  return (
    <FormDialog
      title={`Leave ${useMe().workspace.name}?`}
      submit="Leave"
      variant="danger"
      onClose={onClose}
      action={() =>
        api.DELETE("/api/v1/workspace/members/{id}", byId(member.user_id)).then(() => enter(undefined))
      }
    >
      <p className="text-muted">
        Your links stay and go on working. Your API keys for it are revoked, and coming back takes a new
        invitation.
      </p>
    </FormDialog>
  );
}

function Takeover({ member }: { member: Member }): ReactNode {
  const { user, workspace } = useMe();
  if (workspace.sponsor_id !== member.user_id) return null;
  return (
    <Note tone="warn">
      The workspace has this owner's plan. Once they are no owner, it has{" "}
      {user.role === "admin" ? "that of another owner" : "yours"}.
    </Note>
  );
}
