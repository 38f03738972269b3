import { Link } from "@tanstack/react-router";
import { type ReactNode, useState } from "react";
import { ApiError, api, root } from "../../api/client";
import { useWaysIn } from "../../api/queries";
import { enter, keepForLater } from "../../shell/session";
import { buttonClass } from "../../ui/Button";
import { Form, Submit, type Values } from "../../ui/Form";
import { Input } from "../../ui/fields";
import { useLinkToken, usePageState } from "../../ui/hooks";
import { Note } from "../../ui/states";
import { BackToLogin, Email, Screen } from "./parts";

function Code(): ReactNode {
  return (
    <Input
      name="code"
      label="Code"
      hint="From your authenticator app, or a recovery code."
      autoComplete="one-time-code"
      required
      autoFocus
    />
  );
}

/** `next` is the page to open afterwards, unless there is an `onDone`. */
export function LoginForm({ next, onDone }: { next?: string; onDone?: () => Promise<void> }): ReactNode {
  const ways = useWaysIn().data;
  const [needsCode, setNeedsCode] = useState(false);
  async function logIn(values: Values): Promise<void> {
    try {
      await api.POST("/api/v1/auth/login", {
        body: {
          email: values.text("email"),
          password: values.text("password"),
          code: values.optional("code"),
        },
      });
      if (onDone) await onDone();
      else enter(undefined, next);
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "CODE_REQUIRED")) throw error;
      setNeedsCode(true);
    }
  }
  return (
    <>
      {ways?.needs_setup && (
        <Note tone="accent">
          This instance has no admin yet. Open the link that the server printed when it started.
        </Note>
      )}
      <Form action={logIn}>
        <Email />
        <Input name="password" label="Password" type="password" autoComplete="current-password" required />
        {needsCode && <Code />}
        <Submit className="order-last">Log in</Submit>
      </Form>
      {ways?.oidc && (
        <a href={`${root}/api/v1/auth/oidc`} className={buttonClass()} onClick={() => keepForLater(next)}>
          Continue with single sign-on
        </a>
      )}
    </>
  );
}

export function LoginPage(): ReactNode {
  const [{ next, reset }] = usePageState();
  const isOpen = useWaysIn().data?.signup;
  const footer = (
    <>
      <Link to="/forgot" className="link">
        Forgot your password?
      </Link>
      {isOpen && (
        <Link to="/signup" className="link ml-4">
          Sign up
        </Link>
      )}
    </>
  );
  return (
    <Screen title="Log in" footer={footer}>
      {reset && <Note tone="good">Your password is set. Log in with it.</Note>}
      <LoginForm next={next} />
    </Screen>
  );
}

export function ChallengePage(): ReactNode {
  const token = useLinkToken();
  return (
    <Screen title="One more step" footer={<BackToLogin />}>
      <Form
        action={(values) =>
          api
            .POST("/api/v1/auth/challenge", { body: { token, code: values.text("code") } })
            .then(() => enter(undefined))
        }
      >
        <Code />
        <Submit>Log in</Submit>
      </Form>
    </Screen>
  );
}
