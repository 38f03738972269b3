import { MailOpen, UserPlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, byId, call, type Schemas } from "../../api/client";
import { useAction, usePages } from "../../api/queries";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import type { Values } from "../../ui/Form";
import { Input } from "../../ui/fields";
import { When } from "../../ui/format";
import { Card, Row, Rows } from "../../ui/layout";
import { Empty, Paged } from "../../ui/states";
import { toast } from "../../ui/toasts";
import { LinkToPassOn, RoleAndPlan, roles } from "./accountParts";

/** The button that invites someone, and the dialogs that follow. */
export function Invite(): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const [made, setMade] = useState<Schemas["NewInvitation"]>();
  async function invite(values: Values): Promise<void> {
    const body = {
      email: values.text("email"),
      role: values.text("role") as Schemas["Role"],
      plan: values.optional("plan"),
    };
    const invitation = await call(api.POST("/api/v1/admin/invitations", { body }));
    setMade(invitation);
    if (!invitation.link) toast(`An invitation is on its way to ${invitation.email}.`);
  }
  return (
    <>
      <Button variant="primary" icon={<UserPlus />} onClick={() => setOpen(true)}>
        Invite
      </Button>
      {isOpen && (
        <FormDialog title="Invite someone" submit="Invite" action={invite} onClose={() => setOpen(false)}>
          <Input name="email" label="E-mail" type="email" autoComplete="off" required />
          <RoleAndPlan initial={{ role: "user", plan: "unlimited" }} />
        </FormDialog>
      )}
      {!isOpen && made?.link && (
        <LinkToPassOn title="Pass on the invitation" link={made.link} onClose={() => setMade(undefined)}>
          Send this link to <b>{made.email}</b>. It works for 7 days.
        </LinkToPassOn>
      )}
    </>
  );
}

export function Invitations(): ReactNode {
  const invitations = usePages(["admin", "invitations"], (cursor, signal) =>
    call(api.GET("/api/v1/admin/invitations", { params: { query: { cursor } }, signal })),
  );
  const revoke = useAction(
    (id: string) => api.DELETE("/api/v1/admin/invitations/{id}", byId(id)),
    "The invitation is revoked.",
  );
  return (
    <Card title="Open invitations" flush>
      <Paged query={invitations} empty={<Empty icon={<MailOpen />} title="No invitation is waiting" />}>
        {(items) => (
          <Rows>
            {items.map((invitation) => (
              <Row
                key={invitation.id}
                title={<bdi>{invitation.email}</bdi>}
                detail={
                  <>
                    {offer(invitation)} · expires <When time={invitation.expires_at} />
                  </>
                }
              >
                <Button
                  aria-label={`Revoke the invitation of ${invitation.email}`}
                  busy={revoke.isPending && revoke.variables === invitation.id}
                  onClick={() => revoke.mutate(invitation.id)}
                >
                  Revoke
                </Button>
              </Row>
            ))}
          </Rows>
        )}
      </Paged>
    </Card>
  );
}

function offer({ role, plan, member_role }: Schemas["Invitation"]): string {
  return [
    role && roles[role].name,
    plan && `plan ${plan}`,
    member_role && `To a workspace, as ${member_role}`,
  ]
    .filter(Boolean)
    .join(" · ");
}
