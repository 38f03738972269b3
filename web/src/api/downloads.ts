// Exports are fetched and then saved, since a plain link could not name the workspace.
import { toast } from "../ui/toasts";
import { root, saveFile, send } from "./client";

export async function download(
  what: "links" | "clicks",
  query: Record<string, string>,
  name: string,
): Promise<void> {
  const response = await send(new Request(`${root}/api/v1/${what}/export?${new URLSearchParams(query)}`));
  const file = await response.blob().catch(() => {
    throw new Error("the download was cut off; try again");
  });
  saveFile(file, name);
  if (response.headers.has("X-Clicks-Withheld"))
    toast("The file leaves out the clicks that are past the plan's allowance.");
}
