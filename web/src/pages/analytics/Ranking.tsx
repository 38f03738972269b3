// The values of one dimension, from the most clicked down.
import type { ReactNode } from "react";
import type { Schemas } from "../../api/client";
import { number, readable, shortNumber } from "../../ui/format";
import { type Filter, flag, isStandIn, percentage, valueName } from "./dimensions";

export interface Rank {
  value: string;
  name: string;
  detail?: string | null;
  icon?: string;
  clicks: number;
  isMuted?: boolean;
  canFilter: boolean;
}

export function ranks(stats: Schemas["Stats"], filter: Filter): Rank[] {
  if (filter === "link") {
    // A host that every row has would only crowd out the slugs.
    const hosts = new Set(stats.top_links.map(({ short_url }) => new URL(short_url).host));
    return stats.top_links.map(({ id, slug, short_url, title, clicks }) => ({
      value: id,
      name: hosts.size > 1 ? readable(short_url) : valueName("slug", slug),
      detail: title,
      clicks,
      canFilter: true,
    }));
  }
  return (stats.by[filter] ?? []).map(({ value, clicks }) => {
    // `other` is a kind of device, and elsewhere the sum of the rows that did not fit.
    const isRest = value === "other" && filter !== "device";
    const isWithheld = value === "withheld" && filter !== "slug" && stats.withheld > 0;
    const icon = filter === "country" ? flag(value) : undefined;
    return {
      value,
      name: isRest ? "All others" : valueName(filter, value),
      icon,
      clicks,
      isMuted: isStandIn(value),
      canFilter: !isRest && !isWithheld,
    };
  });
}

interface Props {
  rows: Rank[];
  total: number;
  chosen: string | undefined;
  onChoose: (value: string) => void;
}

export function Ranking({ rows, total, chosen, onChoose }: Props): ReactNode {
  const most = Math.max(...rows.map(({ clicks }) => clicks));
  const className = "flex h-8 w-full items-center gap-2 rounded-md pr-2 text-left";
  return (
    <ol className="flex flex-col gap-1">
      {rows.map(({ value, name, detail, icon, clicks, isMuted, canFilter }) => {
        const title = detail ? `${name}\n${detail}` : name;
        const content = (
          <>
            <span className="relative isolate flex h-full min-w-0 flex-1 items-center gap-2 px-2">
              <span
                className={`absolute inset-y-0 left-0 -z-10 min-w-1 rounded-md ${isMuted ? "bg-sunken" : "bg-accent-soft"}`}
                style={{ width: `${(100 * clicks) / most}%` }}
              />
              {icon && <span aria-hidden>{icon}</span>}
              <span
                dir={name.startsWith("/") ? "ltr" : "auto"}
                className={`truncate ${isMuted ? "text-muted" : ""}`}
              >
                {name}
              </span>{" "}
              {detail && (
                <span className="flex min-w-0 flex-1 text-muted text-xs">
                  <span dir="auto" className="truncate">
                    {detail}
                  </span>
                </span>
              )}
            </span>{" "}
            <span title={number(clicks)} className="w-12 shrink-0 text-right font-medium tabular-nums">
              {shortNumber(clicks)}
            </span>{" "}
            <span className="w-9 shrink-0 text-right text-muted text-xs tabular-nums">
              {percentage(clicks / total)}
            </span>
          </>
        );
        return (
          <li key={`${canFilter} ${value}`}>
            {canFilter ? (
              <button
                type="button"
                title={title}
                aria-pressed={value === chosen}
                className={`${className} -outline-offset-2 hover:bg-page aria-pressed:font-medium`}
                onClick={() => onChoose(value)}
              >
                {content}
              </button>
            ) : (
              <div title={title} className={className}>
                {content}
              </div>
            )}
          </li>
        );
      })}
    </ol>
  );
}
