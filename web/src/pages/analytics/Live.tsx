import { Pause, Play } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import type { Schemas } from "../../api/client";
import { queryClient, sentence } from "../../api/queries";
import { Button } from "../../ui/Button";
import { number } from "../../ui/format";
import { usePageState } from "../../ui/hooks";
import { Badge } from "../../ui/layout";
import { Empty, Loading } from "../../ui/states";
import { isStandIn, valueName } from "./dimensions";
import { dayOf, isOngoing } from "./ranges";
import { useLiveClicks } from "./useLiveClicks";
import type { View } from "./view";

const SOONEST = 500;
const BETWEEN_REFRESHES = 5000;

/** Asks for the figures again: soon after a quiet spell, and seldom however fast clicks come. */
function useGentleRefresh(): () => void {
  const timer = useRef<number>(undefined);
  const last = useRef(0);
  useEffect(() => () => clearTimeout(timer.current), []);
  async function refresh(): Promise<void> {
    timer.current = undefined;
    last.current = Date.now();
    await queryClient.invalidateQueries({ queryKey: ["analytics", "stats"] }, { cancelRefetch: false });
  }
  return () => {
    timer.current ??= window.setTimeout(
      refresh,
      Math.max(SOONEST, last.current + BETWEEN_REFRESHES - Date.now()),
    );
  };
}

function ClickRow({ click, zone }: { click: Schemas["Click"]; zone: string }): ReactNode {
  const time = Date.parse(click.time);
  const isToday = dayOf(time, zone) === dayOf(Date.now(), zone);
  const format: Intl.DateTimeFormatOptions = isToday ? { timeStyle: "medium" } : { dateStyle: "medium" };
  const details = (["country", "browser", "referrer"] as const).flatMap((filter) => {
    const value = click[filter];
    return typeof value === "string" && !isStandIn(value) ? valueName(filter, value) : [];
  });
  return (
    <li className="grid grid-cols-[minmax(0,1fr)_auto] items-baseline gap-x-3 py-2 @sm:grid-cols-[minmax(0,2fr)_minmax(0,3fr)_auto]">
      <span className="flex items-center gap-2">
        <span title={`${click.domain}/${click.slug}`} className="truncate font-medium">
          /{click.slug}
        </span>
        {click.bot && <Badge>Bot</Badge>}
        {click.count > 1 && <Badge>×{number(click.count)}</Badge>}
      </span>
      <span className="@max-sm:order-last @max-sm:col-span-2 truncate text-muted text-xs">
        {details.join(" · ")}
      </span>
      <time dateTime={click.time} className="min-w-20 text-right text-muted text-xs tabular-nums">
        {new Date(time).toLocaleString(undefined, { ...format, timeZone: zone })}
      </time>
    </li>
  );
}

export function Live({ view }: { view: View }): ReactNode {
  const [{ live }, change] = usePageState();
  const isPaused = live === "off";
  const refresh = useGentleRefresh();
  const { clicks, isConnected, error } = useLiveClicks(
    view.filters,
    view.hasBots,
    isPaused,
    () => isOngoing(view.range, view.zone) && refresh(),
  );
  const state = isPaused ? "Paused" : isConnected ? "Live" : error ? "Reconnecting" : "Connecting";
  return (
    <section aria-label="Latest clicks" className="card @container p-4">
      <div className="mb-1 flex h-6 items-center gap-2">
        <h2 className="font-semibold text-base">Latest clicks</h2>
        <Badge tone={state === "Live" ? "good" : state === "Reconnecting" ? "warn" : "plain"}>{state}</Badge>
        <Button
          variant="quiet"
          className="-mr-2 ml-auto"
          aria-label={isPaused ? "Resume live clicks" : "Pause live clicks"}
          icon={isPaused ? <Play /> : <Pause />}
          onClick={() => {
            change({ live: isPaused ? undefined : "off" }, { replace: true });
            if (isPaused) refresh();
          }}
        />
      </div>
      {!clicks &&
        (error ? (
          <Empty title="The latest clicks could not be loaded">{sentence(error.message)}</Empty>
        ) : (
          <Loading />
        ))}
      {clicks?.length === 0 && (
        <Empty title="Waiting for a click">Open a short link, and its visit appears here.</Empty>
      )}
      {clicks && clicks.length > 0 && (
        <ol className="divide-y">
          {clicks.map(({ key, click }) => (
            <ClickRow key={key} click={click} zone={view.zone} />
          ))}
        </ol>
      )}
    </section>
  );
}
