// The frame around every page of a signed-in user.
import { useQuery } from "@tanstack/react-query";
import { Link, Outlet, useLocation, useNavigate } from "@tanstack/react-router";
import { lazy, type ReactNode, Suspense, useEffect } from "react";
import { ApiError } from "../api/client";
import { meQuery, useMe } from "../api/queries";
import logo from "../logo.svg";
import { Failed, Loading } from "../ui/states";
import { Banners } from "./Banners";
import { UserMenu, WorkspaceMenu } from "./menus";
import { usePreferences } from "./preferences";
import { Shortcuts } from "./Shortcuts";
import { currentPage, enter, openKeptPage } from "./session";

const SessionEnded = lazy(async () => ({ default: (await import("./SessionEnded")).SessionEnded }));

export function Shell(): ReactNode {
  const me = useQuery(meQuery);
  const navigate = useNavigate();
  const status = me.error instanceof ApiError && !me.isFetching ? me.error.status : undefined;
  const userId = me.data?.user.id;
  useEffect(() => {
    if (status === 401 && !userId)
      void navigate({ to: "/login", search: { next: currentPage() }, replace: true });
    if (status === 404 && usePreferences.getState().workspace) enter(undefined);
  }, [status, userId, navigate]);
  if (userId) {
    const hasEnded = me.error instanceof ApiError && me.error.status === 401;
    return (
      <>
        <div hidden={hasEnded}>
          <Frame />
        </div>
        <Suspense>{hasEnded && <SessionEnded userId={userId} />}</Suspense>
      </>
    );
  }
  return (
    <main className="mx-auto max-w-md p-4 pt-24">
      {me.error && status !== 401 ? <Failed error={me.error} retry={me.refetch} /> : <Loading />}
    </main>
  );
}

const tab =
  "whitespace-nowrap border-b-2 border-transparent px-2.5 py-2.5 font-medium text-muted -outline-offset-2 hover:text-ink aria-[current]:border-accent aria-[current]:text-ink sm:px-3";

function Frame(): ReactNode {
  const me = useMe();
  useEffect(openKeptPage, []);
  return (
    <>
      <button
        type="button"
        className="sr-only focus:not-sr-only"
        onClick={() => document.querySelector("main")?.focus()}
      >
        Skip to the page
      </button>
      <header className="border-b bg-surface">
        <div className="mx-auto max-w-6xl px-4">
          <div className="flex h-14 items-center gap-2">
            <Link to="/" className="shrink-0">
              <img src={logo} alt="Brevi" className="size-7" />
            </Link>
            <WorkspaceMenu />
            <UserMenu />
          </div>
          <nav aria-label="Main" className="-mx-2.5 -mb-px flex overflow-x-auto sm:-mx-3">
            <Section to="/" under={/^\/(links\/|$)/}>
              Links
            </Section>
            <Section to="/analytics" under={/^\/analytics/}>
              Analytics
            </Section>
            <Section to="/settings/profile" under={/^\/settings/}>
              Settings
            </Section>
            <Section to="/transfer" under={/^\/transfer/}>
              Import and export
            </Section>
            {me.can("instance:read") && (
              <Section to="/admin/overview" under={/^\/admin/}>
                Admin
              </Section>
            )}
            <Section to="/reference" under={/^\/reference/}>
              API
            </Section>
          </nav>
        </div>
      </header>
      <main tabIndex={-1} className="mx-auto flex max-w-6xl flex-col gap-4 px-4 pt-6 pb-24 outline-none">
        <Banners />
        <Outlet />
      </main>
      <Shortcuts />
    </>
  );
}

function Section({ to, under, children }: { to: string; under: RegExp; children: ReactNode }): ReactNode {
  const { pathname } = useLocation();
  return (
    <Link
      to={to}
      className={tab}
      activeOptions={{ exact: true }}
      aria-current={under.test(pathname) ? "page" : undefined}
    >
      {children}
    </Link>
  );
}
