import { type ReactNode, useState } from "react";
import { api } from "../../api/client";
import { useWaysIn } from "../../api/queries";
import { enter } from "../../shell/session";
import { Form, Submit, type Values } from "../../ui/Form";
import { Input } from "../../ui/fields";
import { useLinkToken } from "../../ui/hooks";
import { Loaded, Note } from "../../ui/states";
import { BackToLogin, Email, NewPassword, Screen } from "./parts";

function account(values: Values): { email: string; password: string } {
  return { email: values.text("email"), password: values.text("password") };
}

export function SetupPage(): ReactNode {
  const token = useLinkToken();
  return (
    <Screen
      title="Welcome to Brevi"
      lead="Make the admin's account, and shorten your first link."
      footer={<BackToLogin />}
    >
      <Form
        action={(values) =>
          api.POST("/api/v1/auth/setup", { body: { token, ...account(values) } }).then(() => enter(undefined))
        }
      >
        <Email />
        <NewPassword />
        <Submit>Create account</Submit>
      </Form>
    </Screen>
  );
}

export function SignupPage(): ReactNode {
  const [sentTo, setSentTo] = useState<string>();
  const form = (
    <Form
      action={(values) =>
        api.POST("/api/v1/auth/signup", { body: account(values) }).then(() => setSentTo(values.text("email")))
      }
    >
      <Email />
      <NewPassword />
      <Submit>Sign up</Submit>
    </Form>
  );
  return (
    <Screen title="Sign up" footer={<BackToLogin />}>
      <Loaded query={useWaysIn()}>
        {({ signup }) => {
          if (!signup) return <Note>Sign-up is closed. Ask an admin for an invitation.</Note>;
          return sentTo ? (
            <Note tone="good">A mail is on its way to {sentTo}. Open its link to finish.</Note>
          ) : (
            form
          );
        }}
      </Loaded>
    </Screen>
  );
}

export function ConfirmPage(): ReactNode {
  const token = useLinkToken();
  return (
    <Screen
      title="Finish signing up"
      lead="Give the password that you chose, to show that it was you."
      footer={<BackToLogin />}
    >
      <Form
        action={(values) =>
          api
            .POST("/api/v1/auth/signup/confirm", { body: { token, password: values.text("password") } })
            .then(() => enter(undefined))
        }
      >
        <Input
          name="password"
          label="Password"
          type="password"
          autoComplete="current-password"
          required
          autoFocus
        />
        <Submit>Create account</Submit>
      </Form>
    </Screen>
  );
}
