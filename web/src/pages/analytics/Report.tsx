// Everything below the toolbar, in the dashboard and on a shared page alike.
import type { UseQueryResult } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { lazy, type ReactNode, Suspense } from "react";
import type { Schemas } from "../../api/client";
import { sentence } from "../../api/queries";
import { plural } from "../../ui/format";
import { Failed, Loading, Note } from "../../ui/states";
import { type Filter, isStandIn } from "./dimensions";
import { Overview } from "./Overview";
import { Panel } from "./Panel";
import type { View } from "./view";

type Stats = Schemas["Stats"];

const WorldMap = lazy(() => import("./WorldMap"));

function Withheld({ count, isShared }: { count: number; isShared?: boolean }): ReactNode {
  return (
    <Note tone="warn">
      The details of {plural(count, "click")} are withheld, because the plan's monthly allowance ran out. They
      count in the totals until a filter such as a country is set, and a larger plan shows them again.{" "}
      {!isShared && (
        <Link to="/settings/$section" params={{ section: "plan" }} className="underline underline-offset-2">
          See the plan
        </Link>
      )}
    </Note>
  );
}

function Breakdowns({ stats, view, isShared }: { stats: Stats; view: View; isShared?: boolean }): ReactNode {
  const panel = (title: string, tabs: Filter[], aside?: ReactNode): ReactNode => (
    <Panel key={title} title={title} tabs={tabs} stats={stats} filters={view.filters} aside={aside} />
  );
  const routing = (["rule", "variant"] as const).filter(
    (filter) => view.filters[filter] || stats.by[filter]?.some(({ value }) => !isStandIn(value)),
  );
  const hasAliases = view.filters.slug || (stats.by.slug?.length ?? 0) > 1;
  const halves = [
    !isShared && panel("Links", ["link", "slug"]),
    panel("Sources", ["referrer", "source", "utm_source", "utm_medium", "utm_campaign"]),
    panel("Devices", ["device", "os", "browser", "language"]),
    isShared && hasAliases && panel("Slugs", ["slug"]),
    routing.length > 0 && panel("Rules", routing),
  ].filter(Boolean);
  const map = (
    <Suspense fallback={<div className="aspect-[2/1] rounded-lg bg-sunken motion-safe:animate-pulse" />}>
      <WorldMap rows={stats.by.country ?? []} total={stats.clicks} chosen={view.filters.country} />
    </Suspense>
  );
  return [...halves.slice(0, 2), panel("Locations", ["country", "city"], map), ...halves.slice(2)];
}

interface Props {
  view: View;
  query: UseQueryResult<Stats>;
  isShared?: boolean;
  /** The last panel. */
  live?: ReactNode;
}

export function Report({ view, query, isShared, live }: Props): ReactNode {
  const { data: stats, error } = query;
  if (!stats)
    return (
      <div className="card">
        {error ? <Failed error={error} retry={query.refetch} /> : <Loading rows={8} />}
      </div>
    );
  return (
    <>
      {error && <Note tone="warn">These figures may be out of date. {sentence(error.message)}</Note>}
      {stats.withheld > 0 && <Withheld count={stats.withheld} isShared={isShared} />}
      {/* A last panel that would be alone in its row takes all of it. */}
      <div
        aria-busy={query.isPlaceholderData}
        className="grid grid-cols-1 gap-4 transition-opacity aria-busy:opacity-60 aria-busy:delay-300 md:grid-cols-2 md:*:last:odd:col-span-2 md:*:last:nth-2:col-span-2"
      >
        <Overview stats={stats} view={view} />
        {stats.clicks > 0 && <Breakdowns stats={stats} view={view} isShared={isShared} />}
        {live}
      </div>
    </>
  );
}
