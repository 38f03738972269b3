import type { ReactNode } from "react";

export function Facts({ children }: { children: ReactNode }): ReactNode {
  return <dl className="divide-y">{children}</dl>;
}

export function Fact({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-col gap-x-4 gap-y-1 px-4 py-3 sm:flex-row sm:items-center">
      <dt className="shrink-0 text-muted sm:w-44">{name}</dt>
      <dd className="wrap-anywhere flex min-w-0 flex-1 flex-wrap items-center justify-between gap-2">
        {children}
      </dd>
    </div>
  );
}
