import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { type Tone, tones } from "./states";

/** The page's heading, and the tab's title. `children` are its actions. */
export function PageTitle({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="flex flex-wrap items-center justify-between gap-2">
      <title>{`${title} · Brevi`}</title>
      <h1 className="wrap-anywhere font-semibold text-xl">{title}</h1>
      {children && <div className="flex flex-wrap items-center gap-2">{children}</div>}
    </div>
  );
}

interface CardProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  /** The content reaches the edges, as a list of `Row`s does. */
  flush?: boolean;
  children?: ReactNode;
}

export function Card({ title, description, actions, flush, children }: CardProps): ReactNode {
  return (
    <section aria-label={title} className="card min-w-0">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2 p-4">
        <div className="min-w-0 flex-1 basis-40">
          <h2 className="font-semibold text-base">{title}</h2>
          {description && <p className="wrap-anywhere mt-0.5 text-muted">{description}</p>}
        </div>
        {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
      </div>
      {children && <div className={flush ? "border-t" : "flex flex-col gap-4 px-4 pb-4"}>{children}</div>}
    </section>
  );
}

export function Rows({ children }: { children: ReactNode }): ReactNode {
  return <ul className="divide-y">{children}</ul>;
}

/** One item of a list. `children` are its badges and actions, which wrap below it on a phone. */
export function Row({
  title,
  detail,
  children,
}: {
  title: ReactNode;
  detail?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-1 px-4 py-3">
      <div className="min-w-0 flex-1 basis-44">
        <div className="wrap-anywhere font-medium">{title}</div>
        {detail && <div className="wrap-anywhere mt-0.5 text-muted text-xs">{detail}</div>}
      </div>
      {children && <div className="flex flex-wrap items-center gap-2">{children}</div>}
    </li>
  );
}

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span
      className={`inline-block max-w-40 truncate rounded-md px-1.5 py-0.5 align-middle font-medium text-xs ${tones[tone]}`}
    >
      {children}
    </span>
  );
}

/** Options that unfold when they are wanted. Folded, they are still part of their form. */
export function Fold({
  title,
  icon,
  summary,
  open,
  children,
}: {
  title: string;
  icon?: ReactNode;
  summary?: ReactNode;
  open?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <details open={open} className="group/fold">
      <summary className="flex list-none items-center gap-2.5 px-4 py-3 -outline-offset-2 hover:bg-page [&_svg]:size-4 [&_svg]:shrink-0 [&_svg]:text-muted">
        {icon}
        <span className="shrink-0 font-medium">{title}</span>
        <span className="min-w-0 flex-1 truncate text-right text-muted text-xs">{summary}</span>
        <ChevronRight className="transition-transform group-open/fold:rotate-90" />
      </summary>
      <div className="flex flex-col gap-4 px-4 pt-1 pb-4">{children}</div>
    </details>
  );
}

/** A page with sections: its own navigation beside them, or above them on a phone. Each link has `sideLink` as its class. */
export function WithSections({
  label,
  links,
  children,
}: {
  label: string;
  links: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="flex flex-col gap-4 md:flex-row md:gap-6">
      <nav aria-label={label} className="flex shrink-0 flex-wrap gap-1 md:w-44 md:flex-col md:flex-nowrap">
        {links}
      </nav>
      <div className="flex min-w-0 flex-1 flex-col gap-4">{children}</div>
    </div>
  );
}

export const sideLink =
  "whitespace-nowrap rounded-lg px-3 py-2 font-medium text-muted hover:bg-sunken hover:text-ink aria-[current]:bg-accent-soft aria-[current]:text-accent";
