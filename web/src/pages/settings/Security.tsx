import type { ReactNode } from "react";
import { api, call, setCsrfToken } from "../../api/client";
import { useMe, usePages, useWaysIn } from "../../api/queries";
import { FormDialog } from "../../ui/Dialog";
import type { Values } from "../../ui/Form";
import { Input } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { Empty, Paged } from "../../ui/states";
import { toast } from "../../ui/toasts";
import { AuditRows } from "../audit/AuditRows";
import { CurrentPassword, confirmation, DialogButton } from "./dialogs";
import { Sessions } from "./Sessions";
import { TwoStep } from "./TwoStep";

export function Security(): ReactNode {
  const hasProvider = useWaysIn().data?.oidc;
  return (
    <>
      <Password />
      <TwoStep />
      {hasProvider && <SingleSignOn />}
      <Sessions />
      <Activity />
    </>
  );
}

async function changePassword(values: Values): Promise<void> {
  const body = { ...confirmation(values).body, new_password: values.text("new_password") };
  setCsrfToken((await call(api.POST("/api/v1/me/password", { body }))).csrf_token);
  toast("Your new password is set.");
}

function Password(): ReactNode {
  const { has_password } = useMe().user;
  const title = has_password ? "Change password" : "Set a password";
  const dialog = (close: () => void): ReactNode => (
    <FormDialog title={title} submit="Save password" action={changePassword} onClose={close}>
      <CurrentPassword />
      <Input
        name="new_password"
        label="New password"
        type="password"
        autoComplete="new-password"
        hint="At least 10 characters."
        required
      />
    </FormDialog>
  );
  return (
    <Card
      title="Password"
      actions={<DialogButton dialog={dialog}>{title}</DialogButton>}
      description={
        has_password
          ? "A new one logs you out everywhere else. Your API keys go on working."
          : "You have none, and log in with single sign-on."
      }
    />
  );
}

async function linkProvider(values: Values): Promise<void> {
  location.assign((await call(api.POST("/api/v1/me/oidc", confirmation(values)))).url);
}

function SingleSignOn(): ReactNode {
  const dialog = (close: () => void): ReactNode => (
    <FormDialog title="Link single sign-on" submit="Go to the provider" action={linkProvider} onClose={close}>
      <p className="text-muted">
        Whoever signs in at the provider next can then open this account, whatever their address there.
      </p>
      <CurrentPassword />
    </FormDialog>
  );
  return (
    <Card
      title="Single sign-on"
      description="Link your identity at this instance's provider, to log in with it."
      actions={<DialogButton dialog={dialog}>Link the provider</DialogButton>}
    />
  );
}

function Activity(): ReactNode {
  const entries = usePages(["own audit"], (cursor, signal) =>
    call(api.GET("/api/v1/me/audit", { params: { query: { cursor, limit: 10 } }, signal })),
  );
  return (
    <Card title="Activity" description="What has happened to your account." flush>
      <Paged query={entries} empty={<Empty title="Nothing yet" />}>
        {(items) => <AuditRows entries={items} />}
      </Paged>
    </Card>
  );
}
