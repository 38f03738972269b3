import { geoNaturalEarth1, geoPath } from "d3-geo";
import type { FeatureCollection, Geometry } from "geojson";
import isoCodes from "i18n-iso-countries/codes.json";
import { type PointerEvent, type ReactNode, useState } from "react";
import { feature } from "topojson-client";
import type { GeometryCollection, Topology } from "topojson-specification";
import atlas from "world-atlas/countries-110m.json";
import type { Schemas } from "../../api/client";
import { plural } from "../../ui/format";
import { usePageState } from "../../ui/hooks";
import { isStandIn, percentage, valueName } from "./dimensions";

const WIDTH = 800;
const HEIGHT = 400;

/** The atlas gives these no number. */
const unnumbered: Record<string, string> = { Kosovo: "XK", "N. Cyprus": "CY", Somaliland: "SO" };

/** Each country's SVG path, by its two-letter code. */
function drawCountries(): Map<string, string> {
  const topology = atlas as unknown as Topology<{ countries: GeometryCollection<{ name: string }> }>;
  const features = feature(topology, topology.objects.countries).features.filter(
    ({ properties }) => properties.name !== "Antarctica",
  );
  const world: FeatureCollection<Geometry> = { type: "FeatureCollection", features };
  // Turned a little, so that the map's edge does not cut off the tip of Siberia.
  const path = geoPath(geoNaturalEarth1().rotate([-11, 0]).fitSize([WIDTH, HEIGHT], world)).digits(1);
  const codes = new Map(isoCodes.map(([letters, , digits]) => [digits, letters]));
  const outlines = new Map<string, string>();
  for (const country of features) {
    const code = codes.get(String(country.id)) ?? unnumbered[country.properties.name];
    if (code) outlines.set(code, `${outlines.get(code) ?? ""}${path(country)}`);
  }
  return outlines;
}

const countries = [...drawCountries()];

interface Props {
  rows: Schemas["BreakdownRow"][];
  total: number;
  chosen: string | undefined;
}

export default function WorldMap({ rows, total, chosen }: Props): ReactNode {
  const [, change] = usePageState();
  const [pointed, setPointed] = useState<{ code: string; x: number; y: number }>();
  const clicks = new Map(
    rows.filter(({ value }) => !isStandIn(value)).map(({ value, clicks }) => [value, clicks]),
  );
  const most = Math.max(1, ...clicks.values());

  function onPointerMove({ target, currentTarget, clientX, clientY }: PointerEvent<SVGSVGElement>): void {
    const code = (target as SVGElement).dataset.country;
    const box = currentTarget.getBoundingClientRect();
    setPointed(
      code ? { code, x: (clientX - box.left) / box.width, y: (clientY - box.top) / box.height } : undefined,
    );
  }

  return (
    <div className="relative">
      <svg
        role="img"
        aria-label="Map of clicks by country"
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        className="w-full stroke-surface"
        strokeWidth={0.6}
        strokeLinejoin="round"
        onPointerMove={onPointerMove}
        onPointerLeave={() => setPointed(undefined)}
      >
        {countries.map(([code, outline]) => {
          const count = clicks.get(code);
          if (!count) return <path key={code} d={outline} data-country={code} className="fill-line" />;
          return (
            // biome-ignore lint/a11y/noStaticElementInteractions: the list beside the map does the same by keyboard
            <path
              key={code}
              d={outline}
              data-country={code}
              className="cursor-pointer fill-accent hover:stroke-ink"
              // The root keeps small countries' shades apart where one has most of the clicks.
              fillOpacity={0.25 + 0.75 * Math.sqrt(count / most)}
              onClick={() => change({ country: code === chosen ? undefined : code })}
            />
          );
        })}
      </svg>
      {pointed && (
        <p
          className="card pointer-events-none absolute whitespace-nowrap px-3 py-2 font-semibold shadow-lg"
          style={{
            left: `${pointed.x * 100}%`,
            top: `${pointed.y * 100}%`,
            translate: `${-pointed.x * 100}% calc(-100% - 12px)`,
          }}
        >
          <span className="block font-normal text-muted text-xs">{valueName("country", pointed.code)}</span>
          {plural(clicks.get(pointed.code) ?? 0, "click")}{" "}
          <span className="font-normal text-muted">
            {percentage((clicks.get(pointed.code) ?? 0) / total)}
          </span>
        </p>
      )}
    </div>
  );
}
