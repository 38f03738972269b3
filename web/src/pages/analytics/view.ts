// What the page shows, read from the address.
import type { Operations } from "../../api/client";
import type { Search } from "../../router";
import { browserZone } from "../../ui/format";
import { usePageState } from "../../ui/hooks";
import { allFilters, type Filter, type Filters } from "./dimensions";
import {
  bounds,
  DEFAULT_RANGE,
  type Interval,
  intervals,
  isDay,
  type Preset,
  presets,
  type Range,
} from "./ranges";

export interface View {
  filters: Filters;
  range: Range;
  zone: string;
  interval: Interval;
  hasBots: boolean;
}

type StatsQuery = NonNullable<Operations["get_stats"]["parameters"]["query"]>;

/** Enough for every country on the map. */
const ROWS = 250;

function isZone(name: string | undefined): name is string {
  try {
    // Browsers take an offset too, which the API does not.
    return /^[a-z]/i.test(name ?? "") && Boolean(new Intl.DateTimeFormat("en", { timeZone: name }));
  } catch {
    return false;
  }
}

export const ownZone: string = isZone(browserZone) ? browserZone : "UTC";

function readRange({ range = "", from, to }: Search): Range {
  if (isDay(from) && isDay(to)) return from <= to ? { from, to } : { from: to, to: from };
  return Object.hasOwn(presets, range) ? (range as Preset) : DEFAULT_RANGE;
}

/** A range, zone or interval that makes no sense gives way to the default. */
export function useView(ignored: Filter[] = []): View {
  const [search] = usePageState();
  const range = readRange(search);
  const zone = isZone(search.tz) ? search.tz : ownZone;
  const { offered, best } = intervals(range, zone);
  const applied = allFilters.filter((filter) => search[filter] && !ignored.includes(filter));
  return {
    filters: Object.fromEntries(applied.map((filter) => [filter, search[filter]])),
    range,
    zone,
    interval: offered.find((interval) => interval === search.interval) ?? best,
    hasBots: search.bots === "true",
  };
}

/** Which clicks are meant, as every route about them takes it. */
export function selection({
  filters,
  range,
  zone,
}: View): Filters & { from?: string; to?: string; tz: string } {
  return { ...filters, ...bounds(range, zone), tz: zone };
}

export function statsQuery(view: View): StatsQuery {
  return {
    ...selection(view),
    interval: view.interval,
    limit: ROWS,
    compare: view.range !== "all",
    bots: view.hasBots || undefined,
  };
}
