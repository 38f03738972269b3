// How uPlot draws the series. Its x is a step's index, so that it need know nothing of time zones.
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import type { Steps } from "./steps";

const compact = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 });
const roundNumbers = [...Array(12).keys()].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power));

/** A canvas cannot read `light-dark()`, so an element is asked what it comes to. */
function themeColour(element: HTMLElement, name: string): string {
  element.style.color = `var(--color-${name})`;
  return getComputedStyle(element).color;
}

export function createPlot(
  element: HTMLElement,
  steps: () => Steps,
  onCursor: (index: number | undefined) => void,
): uPlot {
  const colour = (name: string) => (): string => themeColour(element, name);
  const axis = {
    stroke: colour("muted"),
    font: `12px ${getComputedStyle(element).fontFamily}`,
    ticks: { show: false },
    gap: 10,
  };
  const options: uPlot.Options = {
    width: element.clientWidth,
    height: element.clientHeight,
    padding: [8, 28, 0, 0],
    legend: { show: false },
    cursor: {
      y: false,
      drag: { x: false, y: false },
      points: { size: 8 },
      // It snaps to the nearest step. Off the chart, its place is negative.
      move: (plot, left, top) => [
        left < 0 ? left : Math.max(0, plot.valToPos(plot.posToIdx(left), "x")),
        top,
      ],
    },
    hooks: { setCursor: [({ cursor }) => onCursor(cursor.idx ?? undefined)] },
    scales: {
      x: { time: false, range: (_, first, last) => (steps().values.length > 1 ? [first, last] : [-1, 1]) },
      y: { range: (_, __, most) => [0, Math.max(most * 1.08, 2)] },
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: 72,
        grid: { show: false },
        incrs: () => steps().tickGaps,
        values: (_, indexes) => indexes.map(steps().tick),
      },
      {
        ...axis,
        size: 48,
        space: 44,
        grid: { stroke: colour("line"), width: 1 },
        incrs: roundNumbers,
        values: (_, counts) => counts.map((count) => compact.format(count)),
      },
    ],
    series: [
      {},
      {
        stroke: colour("edge"),
        width: 1.5,
        dash: [4 * devicePixelRatio, 4 * devicePixelRatio],
        points: { show: false },
      },
      {
        stroke: colour("accent"),
        fill: () => themeColour(element, "accent").replace(")", ", 0.1)"),
        width: 2,
        // One value makes no line.
        points: { show: () => (steps().values[1] ?? null) === null, size: 8, fill: colour("accent") },
      },
    ],
  };
  return new uPlot(options, plotData(steps()), element);
}

export function plotData({ values, earlier }: Steps): uPlot.AlignedData {
  return [[...values.keys()], earlier, values];
}
