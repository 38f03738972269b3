// What a view shows while it loads, when it fails and when it has nothing.
import type { UseInfiniteQueryResult, UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { sentence } from "../api/queries";
import { Button } from "./Button";

export const tones = {
  plain: "bg-sunken text-muted",
  accent: "bg-accent-soft text-accent",
  good: "bg-good-soft text-good",
  warn: "bg-warn-soft text-warn",
  bad: "bg-bad-soft text-bad",
};

export type Tone = keyof typeof tones;

export function Note({ tone = "plain", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  const Icon = { plain: Info, accent: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert }[tone];
  return (
    <div
      role={tone === "bad" ? "alert" : undefined}
      className={`flex gap-2.5 rounded-lg px-3 py-2.5 ${tones[tone]}`}
    >
      <Icon className="mt-0.5 size-4 shrink-0" />
      <div className="wrap-anywhere min-w-0 flex-1">{children}</div>
    </div>
  );
}

export function Loading({ rows = 3 }: { rows?: number }): ReactNode {
  return (
    <div role="status" aria-label="Loading" className="flex flex-col gap-3 p-4 motion-safe:animate-pulse">
      {[...Array(rows).keys()].map((row) => (
        <div key={row} className="h-9 rounded-lg bg-sunken" />
      ))}
    </div>
  );
}

export function Empty({
  icon,
  title,
  children,
}: {
  icon?: ReactNode;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="flex flex-col items-center gap-1.5 px-4 py-12 text-center">
      {icon && <div className="mb-1.5 rounded-xl bg-sunken p-3 text-muted [&_svg]:size-5">{icon}</div>}
      <p className="font-semibold">{title}</p>
      {children && (
        <div className="wrap-anywhere flex max-w-md flex-col items-center gap-3 text-muted">{children}</div>
      )}
    </div>
  );
}

export function Failed({ error, retry }: { error: unknown; retry: () => unknown }): ReactNode {
  return (
    <div role="alert">
      <Empty icon={<CircleAlert />} title="This could not be loaded">
        {sentence(error instanceof Error ? error.message : String(error))}
        <Button className="text-ink" onClick={() => retry()}>
          Try again
        </Button>
      </Empty>
    </div>
  );
}

/** Shows `children` once the query has data. */
export function Loaded<T>({
  query,
  rows,
  children,
}: {
  query: UseQueryResult<T>;
  rows?: number;
  children: (data: T) => ReactNode;
}): ReactNode {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Failed error={query.error} retry={query.refetch} /> : <Loading rows={rows} />;
}

/** The same for a list from `usePages`, with a button for its next page. */
export function Paged<T>({
  query,
  empty,
  children,
}: {
  query: UseInfiniteQueryResult<T[]>;
  empty: ReactNode;
  children: (items: T[]) => ReactNode;
}): ReactNode {
  const failure = query.error && <Failed error={query.error} retry={query.refetch} />;
  if (!query.data) return failure || <Loading />;
  return (
    <div aria-busy={query.isPlaceholderData}>
      {query.data.length ? children(query.data) : empty}
      {failure}
      {query.hasNextPage && (
        <div className="flex justify-center border-t p-2">
          <Button variant="quiet" busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
            Show more
          </Button>
        </div>
      )}
    </div>
  );
}
