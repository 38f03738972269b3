import { Link } from "@tanstack/react-router";
import { CornerDownRight } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "../../api/client";
import { CopyButton } from "../../ui/Button";
import { plural, readable, shortNumber, When } from "../../ui/format";
import { Badge } from "../../ui/layout";
import { FlagLine } from "./flags";
import { LinkMenu } from "./LinkMenu";
import { Sparkline } from "./Sparkline";
import { Marks } from "./status";

const MAX_TAGS = 3;

interface Props {
  link: Schemas["Link"];
  days: number[] | undefined;
  isTicked: boolean;
  onTick?: (id: string) => void;
}

export function LinkRow({ link, days, isTicked, onTick }: Props): ReactNode {
  const name = readable(link.short_url);
  return (
    <li
      className={`flex items-center gap-2 py-2.5 pr-1.5 pl-3 last:rounded-b-xl sm:gap-3 sm:pr-2 sm:pl-4 ${isTicked ? "bg-accent-soft" : ""}`}
    >
      {onTick && (
        <input
          type="checkbox"
          className="mr-1 size-4 shrink-0"
          aria-label={`Select ${name}`}
          checked={isTicked}
          onChange={() => onTick(link.id)}
        />
      )}
      <div className="min-w-0 flex-1">
        <div className="flex items-center gap-x-0.5">
          <Link
            to="/links/$id"
            params={{ id: link.id }}
            aria-label={name}
            className="flex min-w-0 py-0.5 font-semibold hover:text-accent"
          >
            <span className="hidden max-w-56 shrink-0 truncate font-normal text-muted sm:block">
              {name.slice(0, -readable(link.slug).length - 1)}
            </span>
            <span className="truncate">
              /<bdi>{link.slug}</bdi>
            </span>
          </Link>
          <span className="-my-1.5">
            <CopyButton text={link.short_url} label={`Copy ${name}`} />
          </span>
          {link.title && (
            <span dir="auto" className="hidden min-w-0 flex-1 truncate text-left text-muted md:block">
              {link.title}
            </span>
          )}
        </div>
        {link.title && (
          <div dir="auto" className="truncate text-left text-xs md:hidden">
            {link.title}
          </div>
        )}
        <div className="mt-0.5 flex flex-wrap items-center gap-x-2 gap-y-1 text-muted text-xs">
          <span className="flex min-w-0 max-w-full items-center gap-1 md:max-w-md" title={link.url}>
            <CornerDownRight className="size-3 shrink-0" />
            <span className="truncate">{readable(link.url)}</span>
          </span>
          <Marks link={link} />
          {link.tags.slice(0, MAX_TAGS).map((tag) => (
            <Badge key={tag}>{tag}</Badge>
          ))}
          {link.tags.length > MAX_TAGS && (
            <span title={link.tags.join(", ")}>+{link.tags.length - MAX_TAGS}</span>
          )}
        </div>
        <FlagLine flag={link.flag} />
      </div>
      <span className="hidden w-24 shrink-0 text-right text-muted text-xs lg:block">
        <When time={link.created_at} />
      </span>
      <Link
        to="/analytics"
        search={{ link: link.id }}
        aria-label={`${plural(link.clicks, "click")} on ${name}`}
        className="flex shrink-0 items-center gap-2 rounded-lg px-2 py-1 hover:bg-sunken"
      >
        <Sparkline days={days} />
        <span className="text-right tabular-nums leading-4 sm:w-11">
          <span className="block font-semibold">{shortNumber(link.clicks)}</span>
          <span className="text-muted text-xs">{link.clicks === 1 ? "click" : "clicks"}</span>
        </span>
      </Link>
      <LinkMenu link={link} />
    </li>
  );
}
