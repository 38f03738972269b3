import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, call, root } from "../../api/client";
import { meQuery, useWaysIn } from "../../api/queries";
import { currentPage, enter } from "../../shell/session";
import { buttonClass } from "../../ui/Button";
import { Form, Submit } from "../../ui/Form";
import { Input } from "../../ui/fields";
import { useLinkToken } from "../../ui/hooks";
import { Loaded, Loading, Note } from "../../ui/states";
import { LoginForm } from "./login";
import { BackToLogin, NewPassword, Screen } from "./parts";

export function InvitationPage(): ReactNode {
  const token = useLinkToken();
  const invitation = useQuery({
    queryKey: ["invitation", token],
    queryFn: () => call(api.POST("/api/v1/auth/invitation/preview", { body: { token } })),
    staleTime: "static",
  });
  const workspace = invitation.data?.workspace;
  return (
    <Screen
      title="You are invited"
      lead={workspace && `Join the workspace “${workspace}”.`}
      footer={<BackToLogin />}
    >
      <Loaded query={invitation}>
        {({ email, makes_account }) =>
          makes_account ? <NewAccount {...{ token, email }} /> : <Join {...{ token, email }} />
        }
      </Loaded>
    </Screen>
  );
}

interface Props {
  token: string;
  email: string;
}

function NewAccount({ token, email }: Props): ReactNode {
  const hasProvider = useWaysIn().data?.oidc;
  return (
    <Form
      action={(values) =>
        api
          .POST("/api/v1/auth/invitation", { body: { token, password: values.text("password") } })
          .then(() => enter(undefined))
      }
    >
      <Input label="E-mail" value={email} autoComplete="username" readOnly />
      <NewPassword />
      <Submit>Create account</Submit>
      {hasProvider && (
        <a href={`${root}/api/v1/auth/oidc`} className={buttonClass()}>
          Continue with single sign-on
        </a>
      )}
    </Form>
  );
}

function Join({ token, email }: Props): ReactNode {
  const me = useQuery(meQuery);
  if (!me.isFetched) return <Loading />;
  if (me.data?.user.email !== email) {
    return (
      <>
        <Note>
          Log in as {email} to accept. If that address has no account and cannot sign up, ask an admin for
          one.
        </Note>
        <LoginForm next={currentPage()} />
      </>
    );
  }
  return (
    <Form action={async () => enter((await call(api.POST("/api/v1/me/invitation", { body: { token } }))).id)}>
      <Submit>Accept as {email}</Submit>
    </Form>
  );
}
