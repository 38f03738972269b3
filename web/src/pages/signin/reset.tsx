import { useNavigate } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { api } from "../../api/client";
import { useWaysIn } from "../../api/queries";
import { Form, Submit } from "../../ui/Form";
import { useLinkToken } from "../../ui/hooks";
import { Note } from "../../ui/states";
import { BackToLogin, Email, NewPassword, Screen } from "./parts";

export function ForgotPage(): ReactNode {
  const [isSent, setSent] = useState(false);
  const what = useWaysIn().data?.mail
    ? "a link is on its way to it"
    : "the admins have been asked to pass you a link";
  return (
    <Screen title="Reset your password" footer={<BackToLogin />}>
      {isSent ? (
        <Note tone="good">If that address has an account, {what}.</Note>
      ) : (
        <Form
          action={(values) =>
            api
              .POST("/api/v1/auth/reset", { body: { email: values.text("email") } })
              .then(() => setSent(true))
          }
        >
          <Email />
          <Submit>Ask for a reset link</Submit>
        </Form>
      )}
    </Screen>
  );
}

export function ResetPage(): ReactNode {
  const token = useLinkToken();
  const navigate = useNavigate();
  return (
    <Screen title="Choose a new password" lead="It logs you out everywhere." footer={<BackToLogin />}>
      <Form
        action={async (values) => {
          await api.POST("/api/v1/auth/reset/confirm", {
            body: { token, password: values.text("password") },
          });
          await navigate({ to: "/login", search: { reset: "done" }, replace: true });
        }}
      >
        <NewPassword label="New password" />
        <Submit>Set password</Submit>
      </Form>
    </Screen>
  );
}
