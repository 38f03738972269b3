// One link's statistics, for someone with no account.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Unlink } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError, api, call, type Schemas } from "../../api/client";
import logo from "../../logo.svg";
import { readable } from "../../ui/format";
import { useLinkToken } from "../../ui/hooks";
import { Badge } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { Report } from "./Report";
import { Toolbar } from "./Toolbar";
import { statsQuery, useView } from "./view";

function SharedReport({ token, link }: { token: string; link: Schemas["SharedLink"] }): ReactNode {
  const view = useView(["link", "tag"]);
  const stats = useQuery({
    queryKey: ["analytics", "shared stats", token, view],
    queryFn: ({ signal }) =>
      call(
        api.GET("/api/v1/shared/{token}/stats", {
          params: { path: { token }, query: statsQuery(view) },
          signal,
        }),
      ),
    placeholderData: keepPreviousData,
  });
  return (
    <>
      <div className="wrap-anywhere">
        <h1 className="font-semibold text-xl">{readable(link.short_url)}</h1>
        {link.title && (
          <p dir="auto" className="mt-0.5 w-fit text-muted">
            {link.title}
          </p>
        )}
      </div>
      <Toolbar view={view} />
      <Report view={view} query={stats} isShared />
    </>
  );
}

export function SharedPage(): ReactNode {
  const token = useLinkToken();
  const link = useQuery({
    queryKey: ["analytics", "shared link", token],
    queryFn: () => call(api.GET("/api/v1/shared/{token}", { params: { path: { token } } })),
    enabled: Boolean(token),
  });
  const isGone = !token || (link.error instanceof ApiError && link.error.status === 404);
  return (
    <>
      <title>{`${link.data ? readable(link.data.short_url) : "Shared statistics"} · Brevi`}</title>
      <header className="border-b bg-surface">
        <div className="mx-auto flex h-14 max-w-6xl items-center gap-3 px-4">
          <img src={logo} alt="Brevi" className="size-7" />
          <span className="mr-auto font-semibold">Shared statistics</span>
          <Badge>Read-only</Badge>
        </div>
      </header>
      <main className="mx-auto flex max-w-6xl flex-col gap-4 px-4 pt-6 pb-24">
        {isGone ? (
          <Empty icon={<Unlink />} title="These statistics are not shared">
            The address is incomplete, or its owner has stopped sharing. Ask them for a new one.
          </Empty>
        ) : (
          <Loaded query={link} rows={6}>
            {(link) => <SharedReport key={token} token={token} link={link} />}
          </Loaded>
        )}
      </main>
    </>
  );
}
