// Numbers and times, in the browser's language and time zone.
import type { ReactNode } from "react";

const whole = new Intl.NumberFormat();
const compact = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 });
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

export const browserZone: string = exact.resolvedOptions().timeZone;

export function number(value: number): string {
  return whole.format(value);
}

/** Such as 1.2M. Up to 9,999 it is exact. */
export function shortNumber(value: number): string {
  return (value < 10_000 ? whole : compact).format(value);
}

export function plural(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function dateTime(time: string): string {
  return exact.format(new Date(time));
}

/** "5 minutes ago" or "in 3 days", and past a month the date. */
export function When({ time }: { time: string }): ReactNode {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const units = [
    ["day", 86_400],
    ["hour", 3600],
    ["minute", 60],
  ] as const;
  const [unit, size] = units.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  const text =
    !unit || !size
      ? seconds > 5
        ? "in a moment"
        : "just now"
      : Math.abs(seconds) > 30 * 86_400
        ? day.format(new Date(time))
        : relative.format(Math.round(seconds / size), unit);
  return (
    <time dateTime={time} title={`${dateTime(time)} (${browserZone})`}>
      {text}
    </time>
  );
}

/** A URL without its scheme, and with its escapes read, for display only. */
export function readable(url: string): string {
  const text = url.replace(/^https?:\/\//, "");
  try {
    // Characters that reorder text or do not show could make one address look like another.
    return decodeURI(text).replace(/[\p{C}\p{Z}]/gu, encodeURIComponent);
  } catch {
    return text;
  }
}
