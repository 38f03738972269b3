import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import logo from "../../logo.svg";
import { Input } from "../../ui/fields";

export function Screen({
  title,
  lead,
  footer,
  wide,
  children,
}: {
  title: string;
  lead?: ReactNode;
  footer?: ReactNode;
  wide?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <main className={`mx-auto flex flex-col gap-5 px-4 pt-[12vh] pb-12 ${wide ? "max-w-xl" : "max-w-sm"}`}>
      <title>{`${title} · Brevi`}</title>
      <div className="flex flex-col items-center gap-2 text-center">
        <img src={logo} alt="Brevi" className="mb-2 size-10" />
        <h1 className="font-semibold text-xl">{title}</h1>
        {lead && <p className="wrap-anywhere text-muted">{lead}</p>}
      </div>
      <div className="card flex flex-col gap-4 p-5">{children}</div>
      {footer && <p className="text-center text-muted">{footer}</p>}
    </main>
  );
}

export function Email(): ReactNode {
  return <Input name="email" label="E-mail" type="email" autoComplete="username" required autoFocus />;
}

export function NewPassword({ label = "Password" }: { label?: string }): ReactNode {
  return (
    <Input
      name="password"
      label={label}
      type="password"
      autoComplete="new-password"
      hint="At least 10 characters."
      required
    />
  );
}

export function BackToLogin(): ReactNode {
  return (
    <Link to="/login" className="link">
      Back to log in
    </Link>
  );
}
