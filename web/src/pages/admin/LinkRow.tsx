// Anyone's link, as the admin's lists show it.
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { Schemas } from "../../api/client";
import { readable, shortNumber, When } from "../../ui/format";
import { FlagLine } from "../links/flags";
import { StatusBadges } from "../links/status";

export function LinkHeading({ link }: { link: Schemas["Link"] }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-x-2">
      <Link to="/links/$id" params={{ id: link.id }} className="wrap-anywhere font-medium hover:underline">
        {readable(link.short_url)}
      </Link>
      <StatusBadges link={link} />
    </div>
  );
}

export function LinkRow({ link, children }: { link: Schemas["Link"]; children: ReactNode }): ReactNode {
  return (
    <li className="flex items-center gap-2 px-4 py-3">
      <div className="min-w-0 flex-1">
        <LinkHeading link={link} />
        {link.title && (
          <p dir="auto" className="w-fit max-w-full truncate">
            {link.title}
          </p>
        )}
        <p className="mt-0.5 truncate text-muted text-xs" title={link.url}>
          {readable(link.url)}
        </p>
        <FlagLine flag={link.flag} />
      </div>
      <div className="shrink-0 pl-1 text-right text-muted text-xs">
        <p>
          <span className="font-medium text-ink text-sm tabular-nums">{shortNumber(link.clicks)}</span>{" "}
          {link.clicks === 1 ? "click" : "clicks"}
        </p>
        <p className="hidden sm:block">
          made <When time={link.created_at} />
        </p>
      </div>
      {children}
    </li>
  );
}
