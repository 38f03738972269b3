// A headline figure, against the previous period's.
import { ArrowDown, ArrowUp } from "lucide-react";
import type { ReactNode } from "react";
import { number, shortNumber } from "../../ui/format";
import { percentage } from "./dimensions";

interface Props {
  name: string;
  meaning: string;
  value: number;
  before: number | undefined;
  /** Its change is neither good nor bad. */
  isNeutral?: boolean;
  /** For a figure that the chart can show. */
  chart?: { isShown: boolean; show: () => void };
}

function Change({
  value,
  before,
  isNeutral,
}: {
  value: number;
  before: number;
  isNeutral?: boolean;
}): ReactNode {
  if (value === before) return "No change";
  const isUp = value > before;
  const Arrow = isUp ? ArrowUp : ArrowDown;
  const size =
    before === 0
      ? ""
      : value >= before * 10
        ? `${shortNumber(Math.round(value / before))}×`
        : percentage(Math.abs(value - before) / before);
  return (
    <>
      <span
        className={`flex items-center gap-0.5 font-medium ${isNeutral ? "" : isUp ? "text-good" : "text-bad"}`}
      >
        <Arrow className="size-3.5" />
        <span className="sr-only">{isUp ? "Up " : "Down "}</span>
        {size}
      </span>{" "}
      <span className={size && "max-sm:sr-only"}>from {shortNumber(before)}</span>
    </>
  );
}

export function Figure({ name, meaning, value, before, isNeutral, chart }: Props): ReactNode {
  const className = "flex min-w-0 flex-col gap-0.5 px-3 py-3 text-left sm:px-5 sm:py-4";
  const content = (
    <>
      <span className="font-medium text-muted">{name}</span>{" "}
      <span className="font-semibold text-xl tabular-nums sm:text-2xl">
        <span className="sm:hidden">{shortNumber(value)}</span>
        <span className="max-sm:hidden">{number(value)}</span>
      </span>{" "}
      {before !== undefined && (
        <span className="flex items-center gap-1 text-muted text-xs">
          <Change value={value} before={before} isNeutral={isNeutral} />
        </span>
      )}
    </>
  );
  if (!chart)
    return (
      <div title={meaning} className={className}>
        {content}
      </div>
    );
  return (
    <button
      type="button"
      title={meaning}
      aria-pressed={chart.isShown}
      onClick={chart.show}
      className={`${className} -outline-offset-2 first:rounded-tl-xl hover:bg-page aria-pressed:shadow-[inset_0_-2px_var(--color-accent)]`}
    >
      {content}
    </button>
  );
}
