// Titles are fetched in the background, and nothing tells the browser when one has come.
import { api, byId, call, type Schemas } from "../../api/client";
import { queryClient, workspaceSettingsQuery } from "../../api/queries";
import { toast } from "../../ui/toasts";

/** The seconds before each look. They grow, since a page may have no title. */
const PAUSES = [1, 1, 1, 2, 2, 3, 5, 5, 10, 10, 20];

/** Reads everything again once `link` has another title, or when it is no longer worth waiting for. */
async function awaitTitle({ id, title }: Schemas["Link"]): Promise<void> {
  for (const seconds of PAUSES) {
    await new Promise((done) => setTimeout(done, seconds * 1000));
    const now = await call(api.GET("/api/v1/links/{id}", byId(id))).catch(() => undefined);
    if (!now) return;
    if (now.title !== title) break;
  }
  await queryClient.invalidateQueries();
}

/** They are fetched roughly in order, so the last stands for all. */
export async function awaitNewTitles(links: Schemas["Link"][], isAsked: boolean): Promise<void> {
  const last = links.findLast((link) => !link.title);
  const settings = await queryClient.ensureQueryData(workspaceSettingsQuery).catch(() => undefined);
  if (last && (isAsked || settings?.fetch_titles)) await awaitTitle(last);
}

export async function fetchTitle(link: Schemas["Link"]): Promise<void> {
  await api.POST("/api/v1/links/{id}/title", byId(link.id));
  toast("The title is being fetched. It will show if the page has one.");
  void awaitTitle(link);
}
