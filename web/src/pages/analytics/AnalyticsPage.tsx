import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { api, call } from "../../api/client";
import { download } from "../../api/downloads";
import { useAction } from "../../api/queries";
import { Button } from "../../ui/Button";
import { PageTitle } from "../../ui/layout";
import { Live } from "./Live";
import { Report } from "./Report";
import { ScopePicker } from "./ScopePicker";
import { Toolbar } from "./Toolbar";
import { selection, statsQuery, useView, type View } from "./view";

function downloadClicks(view: View): Promise<void> {
  const query = selection(view);
  const name = ["clicks", query.from?.slice(0, 10), query.to?.slice(0, 10)].filter(Boolean).join("_");
  return download("clicks", query, `${name}.csv`);
}

export function AnalyticsPage(): ReactNode {
  const view = useView();
  const stats = useQuery({
    queryKey: ["analytics", "stats", view],
    queryFn: ({ signal }) => call(api.GET("/api/v1/stats", { params: { query: statsQuery(view) }, signal })),
    placeholderData: keepPreviousData,
  });
  const save = useAction(downloadClicks);
  return (
    <>
      <PageTitle title="Analytics">
        <Button icon={<Download />} busy={save.isPending} onClick={() => save.mutate(view)}>
          Download CSV
        </Button>
      </PageTitle>
      <Toolbar view={view}>
        <ScopePicker filters={view.filters} />
      </Toolbar>
      <Report view={view} query={stats} live={<Live view={view} />} />
    </>
  );
}
