// The headline figures, and the chart of one of them.
import { ChartLine } from "lucide-react";
import { lazy, type ReactNode, Suspense } from "react";
import type { Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { Select } from "../../ui/fields";
import { usePageState } from "../../ui/hooks";
import { Empty } from "../../ui/states";
import { Figure } from "./Figure";
import { intervals } from "./ranges";
import type { View } from "./view";

interface Props {
  stats: Schemas["Stats"];
  view: View;
}

const Chart = lazy(() => import("./Chart"));

const intervalNames = { hour: "Hourly", day: "Daily", week: "Weekly", month: "Monthly" };

function NoClicks({ stats, view }: Props): ReactNode {
  const [, change] = usePageState();
  const { link, tag, domain, ...narrowing } = view.filters;
  const isFiltered = Object.keys(narrowing).length > 0;
  const isAllTime = view.range === "all";
  return (
    <Empty
      icon={<ChartLine />}
      title={
        isFiltered
          ? "No clicks match these filters"
          : isAllTime
            ? "No clicks yet"
            : "No clicks in this period"
      }
    >
      {stats.bots > 0
        ? "Only bots have come. Include them to see their visits."
        : isFiltered
          ? "Remove one to see more."
          : "A visit to a short link counts within seconds."}
      {!isAllTime && (
        <Button
          className="text-ink"
          onClick={() => change({ range: "all", from: undefined, to: undefined, interval: undefined })}
        >
          Show all time
        </Button>
      )}
    </Empty>
  );
}

export function Overview({ stats, view }: Props): ReactNode {
  const [search, change] = usePageState();
  const metric = search.metric === "visitors" ? "visitors" : "clicks";
  const { offered } = intervals(view.range, view.zone);
  const { previous } = stats;
  // Part of today against all of yesterday is no sign of a fall.
  const isPartial = view.range === "today";
  return (
    <section aria-label="Overview" className="card md:col-span-2">
      <div className="grid grid-cols-3 divide-x border-b">
        <Figure
          name="Clicks"
          meaning={view.hasBots ? "Visits by people and bots" : "Visits by people"}
          value={stats.clicks}
          before={previous?.clicks}
          isNeutral={isPartial}
          chart={{
            isShown: metric === "clicks",
            show: () => change({ metric: undefined }, { replace: true }),
          }}
        />
        <Figure
          name="Visitors"
          meaning="Each counts once for a link and a UTC day"
          value={stats.visitors}
          before={previous?.visitors}
          isNeutral={isPartial}
          chart={{
            isShown: metric === "visitors",
            show: () => change({ metric: "visitors" }, { replace: true }),
          }}
        />
        <Figure
          name="Bots"
          meaning={`Crawlers, previews and scanners, which are ${view.hasBots ? "among" : "left out of"} the clicks`}
          value={stats.bots}
          before={previous?.bots}
          isNeutral
        />
      </div>
      {stats.clicks === 0 ? (
        <NoClicks stats={stats} view={view} />
      ) : (
        <div className="flex flex-col gap-2 p-3 sm:px-5 sm:py-4">
          <div className="flex min-h-9 items-center justify-between gap-3">
            <div className="flex flex-wrap gap-x-4 text-muted text-xs *:flex *:items-center *:gap-1.5">
              <span>
                <span className="w-4 border-accent border-t-2" />
                {metric === "clicks" ? "Clicks" : "Visitors"}
              </span>
              {previous && (
                <span>
                  <span className="w-4 border-edge border-t-2 border-dashed" />
                  Previous period
                </span>
              )}
            </div>
            {offered.length > 1 && (
              <Select
                label="Interval"
                bare
                className="shrink-0"
                value={view.interval}
                onChange={({ target }) => change({ interval: target.value }, { replace: true })}
              >
                {offered.map((interval) => (
                  <option key={interval} value={interval}>
                    {intervalNames[interval]}
                  </option>
                ))}
              </Select>
            )}
          </div>
          <div className="h-56 sm:h-72">
            <Suspense fallback={<div className="h-full rounded-lg bg-sunken motion-safe:animate-pulse" />}>
              <Chart stats={stats} metric={metric} />
            </Suspense>
          </div>
        </div>
      )}
    </section>
  );
}
