import type { ReactNode } from "react";

/** `share` is from 0 to 1. Without it the bar says only that something is going on. */
export function ProgressBar({ label, share }: { label: string; share?: number }): ReactNode {
  const isKnown = share !== undefined;
  return (
    <div
      role="progressbar"
      aria-label={label}
      aria-valuenow={isKnown ? Math.floor(100 * share) : undefined}
      className={`mt-1.5 h-1.5 overflow-hidden rounded-full ${isKnown ? "bg-sunken" : "bg-edge motion-safe:animate-pulse"}`}
    >
      <div
        className="h-full rounded-full bg-accent transition-[width]"
        style={{ width: `${100 * (share ?? 0)}%` }}
      />
    </div>
  );
}
