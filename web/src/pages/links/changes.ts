import { api, call, type Schemas } from "../../api/client";
import { queryClient, sentence } from "../../api/queries";
import { plural } from "../../ui/format";
import { toast } from "../../ui/toasts";

type Change = Omit<Schemas["BulkEdit"], "ids">;

/** Changes links, says how that went, and offers `undo` for those that were changed. `done` is such as "deleted". */
export async function changeLinks(ids: string[], change: Change, done: string, undo?: Change): Promise<void> {
  const { results } = await call(api.PATCH("/api/v1/links/bulk", { body: { ids, ...change } }));
  const changed = results.flatMap((result) => ("link" in result ? [result.link.id] : []));
  const [refusal] = results.flatMap((result) => ("error" in result ? [result.error] : []));
  if (refusal)
    toast(
      `${plural(ids.length - changed.length, "link")} could not be ${done}. ${sentence(refusal.message)}`,
      { isError: true },
    );
  const run = (): Promise<unknown> =>
    changeLinks(changed, undo ?? {}, "put back").then(
      () => queryClient.invalidateQueries(),
      (error: Error) => toast(sentence(error.message), { isError: true }),
    );
  if (changed.length)
    toast(`${plural(changed.length, "link")} ${done}.`, { action: undo && { label: "Undo", run } });
}

export function setDeleted(ids: string[], deleted: boolean): Promise<void> {
  return changeLinks(
    ids,
    { deleted },
    deleted ? "deleted" : "restored",
    deleted ? { deleted: false } : undefined,
  );
}

export function setDisabled(ids: string[], disabled: boolean): Promise<void> {
  return changeLinks(ids, { disabled }, disabled ? "disabled" : "enabled");
}
