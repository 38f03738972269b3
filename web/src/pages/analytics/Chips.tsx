// The filters that apply, each with a way to remove it.
import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { api, byId, call } from "../../api/client";
import { readable } from "../../ui/format";
import { type Filter, type Filters, filterNames, valueName } from "./dimensions";

function LinkName({ id }: { id: string }): ReactNode {
  const link = useQuery({
    queryKey: ["analytics", "link", id],
    queryFn: () => call(api.GET("/api/v1/links/{id}", byId(id))),
  });
  if (!link.data) return <span className="truncate font-medium">{link.error ? id : "…"}</span>;
  return (
    <Link
      to="/links/$id"
      params={{ id }}
      title={link.data.title ?? undefined}
      className="truncate font-medium underline-offset-2 hover:underline"
    >
      {readable(link.data.short_url)}
    </Link>
  );
}

export function Chips({
  filters,
  onRemove,
}: {
  filters: Filters;
  onRemove: (filters: Filter[]) => void;
}): ReactNode {
  const applied = Object.entries(filters) as [Filter, string][];
  if (!applied.length) return null;
  return (
    <ul aria-label="Filters" className="flex flex-wrap items-center gap-2">
      {applied.map(([filter, value]) => (
        <li
          key={filter}
          className="flex h-8 max-w-full items-center gap-1.5 rounded-lg bg-accent-soft pr-1 pl-2.5 text-accent sm:max-w-md"
        >
          <span className="shrink-0 text-muted">{filterNames[filter]}</span>
          {filter === "link" ? (
            <LinkName id={value} />
          ) : (
            <span dir={filter === "slug" ? "ltr" : "auto"} title={value} className="truncate font-medium">
              {valueName(filter, value)}
            </span>
          )}
          <button
            type="button"
            aria-label={`Remove the filter: ${filterNames[filter]}`}
            className="shrink-0 rounded-md p-1 hover:bg-surface"
            onClick={() => onRemove([filter])}
          >
            <X className="size-4" />
          </button>
        </li>
      ))}
      {applied.length > 1 && (
        <li>
          <button
            type="button"
            className="h-8 rounded-lg px-2 text-muted hover:text-ink"
            onClick={() => onRemove(applied.map(([filter]) => filter))}
          >
            Clear all
          </button>
        </li>
      )}
    </ul>
  );
}
