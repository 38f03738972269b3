import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { api, call, root, saveFile, send } from "../../api/client";
import { useAction } from "../../api/queries";
import { Button } from "../../ui/Button";
import { PageTitle } from "../../ui/layout";
import { toast } from "../../ui/toasts";
import { Live } from "./Live";
import { Report } from "./Report";
import { ScopePicker } from "./ScopePicker";
import { Toolbar } from "./Toolbar";
import { selection, statsQuery, useView, type View } from "./view";

async function downloadClicks(view: View): Promise<void> {
  const query = selection(view);
  const response = await send(new Request(`${root}/api/v1/clicks/export?${new URLSearchParams(query)}`));
  const file = await response.blob().catch(() => {
    throw new Error("the download was cut off; try again");
  });
  saveFile(
    file,
    `${["clicks", query.from?.slice(0, 10), query.to?.slice(0, 10)].filter(Boolean).join("_")}.csv`,
  );
  if (response.headers.has("X-Clicks-Withheld"))
    toast("The file leaves out the clicks that are past the plan's allowance.");
}

export function AnalyticsPage(): ReactNode {
  const view = useView();
  const stats = useQuery({
    queryKey: ["analytics", "stats", view],
    queryFn: ({ signal }) => call(api.GET("/api/v1/stats", { params: { query: statsQuery(view) }, signal })),
    placeholderData: keepPreviousData,
  });
  const download = useAction(downloadClicks);
  return (
    <>
      <PageTitle title="Analytics">
        <Button icon={<Download />} busy={download.isPending} onClick={() => download.mutate(view)}>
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
