// Periods of time, as the address names them and as the API takes them.
import type { Schemas } from "../../api/client";

export type Interval = Schemas["Interval"];

export const presets = {
  today: "Today",
  yesterday: "Yesterday",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
  "90d": "Last 90 days",
  "12m": "Last 12 months",
  all: "All time",
};

export type Preset = keyof typeof presets;
/** A preset, or two days that are both included. */
export type Range = Preset | { from: string; to: string };

export const DEFAULT_RANGE: Preset = "30d";
const HOUR = 3_600_000;
const DAY = 24 * HOUR;

export function isDay(text: string | undefined): text is string {
  return /^\d{4}-\d\d-\d\d$/.test(text ?? "") && new Date(text ?? "").toJSON()?.slice(0, 10) === text;
}

/** What the calendar and the clock show in `zone`. */
function wallClock(time: number, zone: string): { day: string; minute: number } {
  const format = new Intl.DateTimeFormat("en", {
    timeZone: zone,
    year: "numeric",
    month: "2-digit",
    day: "2-digit",
    minute: "numeric",
  });
  const { year, month, day, minute } = Object.fromEntries(
    format.formatToParts(time).map(({ type, value }) => [type, value]),
  );
  return { day: `${year}-${month}-${day}`, minute: Number(minute) };
}

export function dayOf(time: number, zone: string): string {
  return wallClock(time, zone).day;
}

function daysBefore(day: string, count: number): string {
  return new Date(Date.parse(day) - count * DAY).toJSON().slice(0, 10);
}

/** The API's `from` and `to`, as of now. */
export function bounds(range: Range, zone: string): { from?: string; to?: string } {
  const now = Date.now();
  const { day: today, minute } = wallClock(now, zone);
  switch (range) {
    case "today":
      return { from: today, to: today };
    case "yesterday":
      return { from: daysBefore(today, 1), to: daysBefore(today, 1) };
    case "24h": {
      // In some zones an hour starts at half past UTC's.
      const end = now - (now % 60_000) - minute * 60_000 + HOUR;
      return { from: new Date(end - DAY).toJSON(), to: new Date(end).toJSON() };
    }
    case "7d":
    case "30d":
    case "90d":
      return { from: daysBefore(today, Number.parseInt(range, 10) - 1), to: today };
    case "12m": {
      const first = new Date(today);
      first.setUTCMonth(first.getUTCMonth() - 11, 1);
      return { from: first.toJSON().slice(0, 10), to: today };
    }
    case "all":
      return {};
    default:
      return range;
  }
}

/** Whether a click that comes now would be in it. */
export function isOngoing(range: Range, zone: string): boolean {
  return typeof range === "string" ? range !== "yesterday" : range.to >= dayOf(Date.now(), zone);
}

/** The steps that give the range a readable chart, and the one that suits it best. */
export function intervals(range: Range, zone: string): { offered: Interval[]; best: Interval } {
  const { from, to } = bounds(range, zone);
  if (!from || !to) return { offered: ["day", "week", "month"], best: "day" };
  const days = range === "24h" ? 1 : (Date.parse(to) - Date.parse(from)) / DAY + 1;
  const fits: [Interval, boolean][] = [
    ["hour", days <= 31],
    ["day", days > 1 && days <= 3660],
    ["week", days >= 14 && days <= 36_600],
    ["month", days >= 60],
  ];
  return {
    offered: fits.filter(([, isFit]) => isFit).map(([interval]) => interval),
    best: days <= 2 ? "hour" : days <= 180 ? "day" : "month",
  };
}

export function rangeName(range: Range): string {
  if (typeof range === "string") return presets[range];
  return new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" }).formatRange(
    new Date(range.from),
    new Date(range.to),
  );
}
