import { useNavigate } from "@tanstack/react-router";
import {
  Ban,
  History,
  KeyRound,
  RotateCcwKey,
  ShieldBan,
  ShieldOff,
  Trash2,
  UserCheck,
  UserCog,
} from "lucide-react";
import { type ReactNode, useState } from "react";
import { ApiError, api, byId, call, type Schemas } from "../../api/client";
import { useAction } from "../../api/queries";
import { FormDialog } from "../../ui/Dialog";
import type { Values } from "../../ui/Form";
import { Input } from "../../ui/fields";
import { Menu, MenuDivider, MenuItem } from "../../ui/Menu";
import { toast } from "../../ui/toasts";
import { LinkToPassOn, RoleAndPlan } from "./accountParts";
import { BlockAll } from "./screening/BlockAll";
import { UserKeys } from "./UserKeys";

export function UserActions({ user, isMe }: { user: Schemas["User"]; isMe: boolean }): ReactNode {
  const navigate = useNavigate();
  const [dialog, setDialog] = useState<"edit" | "keys" | "reset" | "totp" | "block" | "ban" | "erase">();
  const [resetLink, setResetLink] = useState<string | null>();
  const onClose = (): void => setDialog(undefined);
  const patch = (body: Schemas["UserPatch"], done: string): Promise<void> =>
    api.PATCH("/api/v1/admin/users/{id}", { ...byId(user.id), body }).then(() => toast(done));
  const unban = useAction(() => patch({ banned: false }, `${user.email} can log in again.`));
  const who = <b className="wrap-anywhere">{user.email}</b>;

  async function reset(): Promise<void> {
    const { link } = await call(api.POST("/api/v1/admin/users/{id}/reset", byId(user.id)));
    setResetLink(link);
    if (!link) toast(`A reset link is on its way to ${user.email}.`);
  }

  async function erase(values: Values): Promise<void> {
    if (values.optional("confirmation")?.toLowerCase() !== user.email.toLowerCase()) {
      throw ApiError.inField("confirmation", "That is not this account's address.");
    }
    await api.DELETE("/api/v1/admin/users/{id}", byId(user.id));
    toast("The account is erased.");
  }

  return (
    <div className="shrink-0">
      <Menu label={`Actions for ${user.email}`}>
        <MenuItem icon={<UserCog />} onSelect={() => setDialog("edit")}>
          Change role or plan
        </MenuItem>
        <MenuItem icon={<KeyRound />} onSelect={() => setDialog("keys")}>
          API keys
        </MenuItem>
        <MenuItem
          icon={<History />}
          onSelect={() =>
            navigate({ to: "/admin/$section", params: { section: "audit" }, search: { actor: user.email } })
          }
        >
          Activity
        </MenuItem>
        <MenuDivider />
        <MenuItem icon={<RotateCcwKey />} onSelect={() => setDialog("reset")}>
          Reset password
        </MenuItem>
        {user.totp && (
          <MenuItem icon={<ShieldOff />} onSelect={() => setDialog("totp")}>
            Turn off two-step login
          </MenuItem>
        )}
        {!isMe && (
          <>
            <MenuDivider />
            <MenuItem danger icon={<ShieldBan />} onSelect={() => setDialog("block")}>
              Block all their links
            </MenuItem>
            {user.banned ? (
              <MenuItem icon={<UserCheck />} onSelect={() => unban.mutate()}>
                Lift the ban
              </MenuItem>
            ) : (
              <MenuItem danger icon={<Ban />} onSelect={() => setDialog("ban")}>
                Ban
              </MenuItem>
            )}
            <MenuItem danger icon={<Trash2 />} onSelect={() => setDialog("erase")}>
              Erase
            </MenuItem>
          </>
        )}
      </Menu>
      {dialog === "edit" && (
        <FormDialog
          title={user.email}
          submit="Save"
          onClose={onClose}
          action={(values) =>
            patch(
              { role: values.text("role") as Schemas["Role"], plan: values.optional("plan") },
              "The account is changed.",
            )
          }
        >
          <RoleAndPlan initial={user} />
        </FormDialog>
      )}
      {dialog === "keys" && <UserKeys user={user} onClose={onClose} />}
      {dialog === "reset" && (
        <FormDialog title="Reset the password?" submit="Make a reset link" action={reset} onClose={onClose}>
          <p>
            This makes a link with which {who} chooses a new password. If mail is set up, it is sent to them.
          </p>
        </FormDialog>
      )}
      {!dialog && resetLink && (
        <LinkToPassOn title="Pass on the reset link" link={resetLink} onClose={() => setResetLink(null)}>
          Send this link to {who}. It works once, within an hour.
        </LinkToPassOn>
      )}
      {dialog === "totp" && (
        <FormDialog
          title="Turn off two-step login?"
          submit="Turn off"
          variant="danger"
          action={() => patch({ totp: false }, "Two-step login is off.")}
          onClose={onClose}
        >
          <p>
            {who} will log in without a code. Do this for someone who has lost their app and their recovery
            codes, once you are sure who is asking.
          </p>
        </FormDialog>
      )}
      {dialog === "block" && <BlockAll subject="user" value={user.id} name={user.email} onClose={onClose} />}
      {dialog === "ban" && (
        <FormDialog
          title="Ban this user?"
          submit="Ban"
          variant="danger"
          action={() => patch({ banned: true }, `${user.email} is banned.`)}
          onClose={onClose}
        >
          <p>
            {who} is logged out at once, and their API keys stop working. Their links go on working. You can
            lift the ban later.
          </p>
        </FormDialog>
      )}
      {dialog === "erase" && (
        <FormDialog
          title="Erase this account?"
          submit="Erase for good"
          variant="danger"
          action={erase}
          onClose={onClose}
        >
          <p>
            This erases {who} and the workspaces that they are alone in, with those links and clicks. Their
            links in shared workspaces stay. It cannot be undone.
          </p>
          <Input
            name="confirmation"
            label="Type their e-mail address to confirm"
            autoComplete="off"
            autoCapitalize="none"
            required
          />
        </FormDialog>
      )}
    </div>
  );
}
