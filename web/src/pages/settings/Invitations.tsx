import { MailOpen } from "lucide-react";
import type { ReactNode } from "react";
import { api, byId, call, type Schemas } from "../../api/client";
import { useAction, useMe, usePages } from "../../api/queries";
import { Button, CopyBox } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import type { Values } from "../../ui/Form";
import { Input } from "../../ui/fields";
import { When } from "../../ui/format";
import { Card, Row, Rows } from "../../ui/layout";
import { Empty, Note, Paged } from "../../ui/states";
import { type Closable, Outcome, Step } from "./dialogs";
import { memberRoles, RoleChoice } from "./roles";

function invite(values: Values): Promise<Schemas["NewInvitation"]> {
  const body = { email: values.text("email"), role: values.text("role") as Schemas["MemberRole"] };
  return call(api.POST("/api/v1/workspace/invitations", { body }));
}

export function Invite({ onClose }: Closable): ReactNode {
  const hint = useMe().can("instance:admin")
    ? "If they have no account, the invitation makes one."
    : "They need an account with this address to accept.";
  const outcome = ({ email, link, expires_at }: Schemas["NewInvitation"]): ReactNode => (
    <Outcome onClose={onClose}>
      {link ? (
        <>
          <Note tone="accent">
            No mail was sent, so pass this link on to <b>{email}</b>. It is shown only now, and expires{" "}
            <When time={expires_at} />.
          </Note>
          <CopyBox text={link} label="Copy the link" />
        </>
      ) : (
        <Note tone="good">
          A mail is on its way to <b>{email}</b>.
        </Note>
      )}
    </Outcome>
  );
  return (
    <Dialog title="Invite a member" onClose={onClose}>
      <Step submit="Invite" action={invite} next={outcome} onClose={onClose}>
        <Input name="email" label="E-mail" type="email" hint={hint} autoComplete="off" required />
        <RoleChoice initial="editor" />
      </Step>
    </Dialog>
  );
}

export function Invitations(): ReactNode {
  const invitations = usePages(["workspace invitations"], (cursor, signal) =>
    call(api.GET("/api/v1/workspace/invitations", { params: { query: { cursor } }, signal })),
  );
  const revoke = useAction(
    (id: string) => api.DELETE("/api/v1/workspace/invitations/{id}", byId(id)),
    "The invitation is revoked.",
  );
  const row = ({ id, email, member_role, expires_at }: Schemas["Invitation"]): ReactNode => (
    <Row
      key={id}
      title={email}
      detail={
        <>
          {member_role && `${memberRoles[member_role].name} · `}Expires <When time={expires_at} />
        </>
      }
    >
      <Button
        aria-label={`Revoke the invitation of ${email}`}
        busy={revoke.isPending && revoke.variables === id}
        onClick={() => revoke.mutate(id)}
      >
        Revoke
      </Button>
    </Row>
  );
  return (
    <Card title="Open invitations" flush>
      <Paged query={invitations} empty={<Empty icon={<MailOpen />} title="Nobody is waiting to join" />}>
        {(items) => <Rows>{items.map(row)}</Rows>}
      </Paged>
    </Card>
  );
}
