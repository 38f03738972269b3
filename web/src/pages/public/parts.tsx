import { Link } from "@tanstack/react-router";
import type { ComponentProps, ReactNode } from "react";
import { CopyButton } from "../../ui/Button";
import { Input } from "../../ui/fields";
import { readable } from "../../ui/format";
import { Screen } from "../signin/parts";

export function PublicScreen(props: Omit<ComponentProps<typeof Screen>, "footer" | "wide">): ReactNode {
  const elsewhere = "link aria-[current]:hidden";
  const footer = (
    <span className="flex flex-wrap justify-center gap-x-5 gap-y-2">
      <Link to="/public/shorten" className={elsewhere}>
        Shorten a link
      </Link>
      <Link to="/public/report" className={elsewhere}>
        Report a link
      </Link>
      {/* A full load, since the dashboard has another base and policy. */}
      <a href="./" className="link" hidden={"privateDashboard" in document.body.dataset}>
        Log in
      </a>
    </span>
  );
  return <Screen wide footer={footer} {...props} />;
}

/** It is not of the type `url`, which would refuse an address that has no scheme. */
export function UrlField(props: ComponentProps<typeof Input>): ReactNode {
  return (
    <Input inputMode="url" autoCapitalize="none" autoComplete="off" spellCheck={false} required {...props} />
  );
}

export function ShortUrl({ url }: { url: string }): ReactNode {
  return (
    <div className="flex flex-wrap items-center justify-between gap-x-3 gap-y-2">
      <p className="wrap-anywhere min-w-0 select-all font-semibold text-base">{readable(url)}</p>
      <CopyButton variant="secondary" label="Copy" text={url}>
        Copy
      </CopyButton>
    </div>
  );
}
