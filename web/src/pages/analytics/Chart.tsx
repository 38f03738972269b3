import { type KeyboardEvent, type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import type uPlot from "uplot";
import type { Schemas } from "../../api/client";
import { usePreferences } from "../../shell/preferences";
import { plural } from "../../ui/format";
import { createPlot, plotData } from "./plot";
import { type Metric, toSteps } from "./steps";

const NOWHERE = { left: -10, top: -10 };

export default function Chart({ stats, metric }: { stats: Schemas["Stats"]; metric: Metric }): ReactNode {
  const steps = useMemo(() => toSteps(stats, metric), [stats, metric]);
  const latest = useRef(steps);
  const element = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [cursor, setCursor] = useState<number>();

  useEffect(() => {
    const host = element.current as HTMLDivElement;
    const chart = createPlot(host, () => latest.current, setCursor);
    plot.current = chart;
    const sizes = new ResizeObserver(() =>
      chart.setSize({ width: host.clientWidth, height: host.clientHeight }),
    );
    sizes.observe(host);
    const repaint = (): void => chart.redraw();
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.addEventListener("change", repaint);
    const unsubscribe = usePreferences.subscribe(repaint);
    return () => {
      unsubscribe();
      scheme.removeEventListener("change", repaint);
      sizes.disconnect();
      chart.destroy();
    };
  }, []);

  useEffect(() => {
    latest.current = steps;
    plot.current?.setData(plotData(steps));
  }, [steps]);

  const last = steps.values.length - 1;
  const position = Math.min(
    cursor ??
      Math.max(
        0,
        steps.values.findLastIndex((value) => value !== null),
      ),
    last,
  );
  const readings = steps
    .readings(position)
    .map(({ name, value }) => ({ name, count: plural(value, metric.slice(0, -1)) }));

  function moveTo(index: number): void {
    plot.current?.setCursor({ left: plot.current.valToPos(Math.max(0, Math.min(index, last)), "x"), top: 0 });
  }
  function onKeyDown(event: KeyboardEvent): void {
    const target = {
      ArrowLeft: position - 1,
      ArrowDown: position - 1,
      ArrowRight: position + 1,
      ArrowUp: position + 1,
      Home: 0,
      End: last,
    }[event.key];
    if (target === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    moveTo(target);
  }

  const x = plot.current ? plot.current.over.offsetLeft + plot.current.valToPos(position, "x") : 0;
  return (
    // As a slider, it lets a keyboard and a screen reader go through the values.
    <div
      role="slider"
      tabIndex={0}
      aria-label={`Chart of ${metric} by ${stats.interval}`}
      aria-valuemin={0}
      aria-valuemax={last}
      aria-valuenow={position}
      aria-valuetext={readings.map(({ name, count }) => `${name}: ${count}`).join("; ")}
      className="relative h-full rounded-lg"
      onKeyDown={onKeyDown}
      onFocus={() => moveTo(position)}
      onBlur={() => plot.current?.setCursor(NOWHERE)}
    >
      <div ref={element} className="absolute inset-0 overflow-hidden [&_.u-cursor-x]:border-edge!" />
      {cursor !== undefined && readings.length > 0 && (
        <div
          className="card pointer-events-none absolute top-0 flex w-40 flex-col gap-1.5 px-3 py-2 shadow-lg"
          style={{ left: `max(0px, ${x > (element.current?.clientWidth ?? 0) - 172 ? x - 172 : x + 12}px)` }}
        >
          {readings.map(({ name, count }, index) => (
            <p
              key={name}
              className={index > 0 || steps.values[position] === null ? "text-muted" : "font-semibold"}
            >
              <span className="block font-normal text-muted text-xs">{name}</span>
              {count}
            </p>
          ))}
        </div>
      )}
    </div>
  );
}
