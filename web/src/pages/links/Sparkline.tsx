import { useQueries } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, call, type Schemas } from "../../api/client";
import { useMe } from "../../api/queries";

const LINKS_A_CALL = 50;
const DAYS = 14;

/** The last two weeks of each link that has been clicked. */
export function useSparklines(links: Schemas["Link"][]): Record<string, number[] | undefined> {
  const ids = useMe().can("stats:read") ? links.filter((link) => link.clicks > 0).map((link) => link.id) : [];
  const calls = Array.from({ length: Math.ceil(ids.length / LINKS_A_CALL) }, (_, page) =>
    ids.slice(page * LINKS_A_CALL, (page + 1) * LINKS_A_CALL).join(),
  );
  return useQueries({
    queries: calls.map((links) => ({
      queryKey: ["sparklines", links],
      queryFn: () => call(api.GET("/api/v1/sparklines", { params: { query: { links } } })),
    })),
    combine: (results) => Object.assign({}, ...results.map((result) => result.data?.clicks)),
  });
}

export function Sparkline({ days }: { days: number[] | undefined }): ReactNode {
  const most = Math.max(1, ...(days ?? []));
  const points = Array.from(
    { length: DAYS },
    (_, day) => `${1 + day * 6},${23 - (22 * (days?.[day] ?? 0)) / most}`,
  );
  return (
    <svg
      viewBox="0 0 80 24"
      aria-hidden="true"
      className={`hidden h-6 w-20 fill-none sm:block ${days ? "stroke-accent" : "stroke-line"}`}
    >
      <polyline points={points.join(" ")} strokeWidth={1.5} strokeLinejoin="round" strokeLinecap="round" />
    </svg>
  );
}
