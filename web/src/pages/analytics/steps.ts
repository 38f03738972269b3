// A series as the chart shows it: each step beside its counterpart in the previous period.
import type { Schemas } from "../../api/client";
import type { Interval } from "./ranges";

export type Metric = "clicks" | "visitors";

export interface Steps {
  /** Null for a step that has yet to begin. */
  values: (number | null)[];
  earlier: (number | null)[];
  /** The numbers of steps that may lie between two names on the axis. */
  tickGaps: number[];
  /** A step's name on the axis. */
  tick(index: number): string;
  /** A step and then its counterpart, in full. */
  readings(index: number): { name: string; value: number }[];
}

const dayAndMonth = { month: "short", day: "numeric" } as const;

const fullNames: Record<Interval, Intl.DateTimeFormatOptions> = {
  hour: { weekday: "short", ...dayAndMonth, hour: "numeric", minute: "2-digit" },
  day: { weekday: "short", ...dayAndMonth, year: "numeric" },
  week: { ...dayAndMonth, year: "numeric" },
  month: { month: "long", year: "numeric" },
};

function axis(interval: Interval, count: number): { format: Intl.DateTimeFormatOptions; gaps: number[] } {
  const month = { month: "short", year: "numeric" } as const;
  switch (interval) {
    case "hour":
      if (count > 49) return { format: dayAndMonth, gaps: [24, 48, 72, 168, 336] };
      return {
        format: count > 25 ? { weekday: "short", hour: "numeric" } : { hour: "numeric" },
        gaps: [1, 2, 3, 4, 6, 8, 12, 24],
      };
    case "day":
      return {
        format: count > 366 ? month : dayAndMonth,
        gaps: [1, 2, 3, 7, 10, 14, 31, 61, 92, 183, 365, 730, 1826, 3652, 7305],
      };
    case "week":
      return {
        format: count > 53 ? month : dayAndMonth,
        gaps: [1, 2, 4, 5, 9, 13, 26, 52, 104, 261, 522, 2609],
      };
    case "month":
      return { format: month, gaps: [1, 2, 3, 4, 6, 12, 24, 60, 120, 600, 6000] };
  }
}

export function toSteps(
  { series, previous, interval, tz: timeZone }: Schemas["Stats"],
  metric: Metric,
): Steps {
  const { format, gaps } = axis(interval, series.length);
  const short = new Intl.DateTimeFormat(undefined, { ...format, timeZone });
  const full = new Intl.DateTimeFormat(undefined, { ...fullNames[interval], timeZone });
  // Periods of one length can touch different numbers of weeks or months, so their ends are lined up.
  const counterparts = series.map(
    (_, index) => previous?.series[index + previous.series.length - series.length],
  );
  const now = Date.now();
  const begun = series.map((point) =>
    point.clicks > 0 || Date.parse(point.start) <= now ? point : undefined,
  );
  return {
    values: begun.map((point) => point?.[metric] ?? null),
    earlier: counterparts.map((point) => point?.[metric] ?? null),
    tickGaps: gaps,
    tick: (index) => (series[index] ? short.format(new Date(series[index].start)) : ""),
    readings: (index) =>
      [begun[index], counterparts[index]].flatMap((point) =>
        point
          ? {
              name: `${interval === "week" ? "Week of " : ""}${full.format(new Date(point.start))}`,
              value: point[metric],
            }
          : [],
      ),
  };
}
