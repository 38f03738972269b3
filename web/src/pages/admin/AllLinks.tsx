import { Link2, Pause, Play, Trash2, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { api, byId, type Schemas } from "../../api/client";
import { useAction, useMe } from "../../api/queries";
import { usePageState } from "../../ui/hooks";
import { Card, Rows } from "../../ui/layout";
import { MenuItem } from "../../ui/Menu";
import { Empty, Paged } from "../../ui/states";
import { toast } from "../../ui/toasts";
import { statuses } from "../links/status";
import { LinkRow } from "./LinkRow";
import { ChoiceFilter, Filters, NoMatch, SearchFilter, useAllLinks } from "./parts";
import { RulingMenu } from "./screening/rulings";

export function AllLinks(): ReactNode {
  const isAdmin = useMe().can("instance:admin");
  const [{ q, status }] = usePageState();
  const links = useAllLinks({ q: q?.trim() || undefined, status: status as Schemas["Status"] | undefined });
  const empty =
    q || status ? (
      <NoMatch title="No link matches" />
    ) : (
      <Empty icon={<Link2 />} title="Nobody has made a link yet" />
    );
  return (
    <Card title="All links" description="The links of every workspace, newest first." flush>
      <Filters>
        <SearchFilter label="Search all links" />
        <ChoiceFilter name="status" label="Filter by status" any="Not deleted">
          {Object.entries(statuses).map(([value, { label }]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </ChoiceFilter>
      </Filters>
      <Paged query={links} empty={empty}>
        {(items) => (
          <Rows>
            {items.map((link) => (
              <LinkRow key={link.id} link={link}>
                {isAdmin && <LinkActions link={link} />}
              </LinkRow>
            ))}
          </Rows>
        )}
      </Paged>
    </Card>
  );
}

function LinkActions({ link }: { link: Schemas["Link"] }): ReactNode {
  const disabled = !link.disabled;
  const toggle = useAction(() =>
    api
      .PATCH("/api/v1/links/{id}", { ...byId(link.id), body: { disabled } })
      .then(() => toast(`The link is ${disabled ? "disabled" : "enabled"}.`)),
  );
  const restore = useAction(
    () => api.POST("/api/v1/links/{id}/restore", byId(link.id)),
    "The link is restored.",
  );
  const remove = useAction(async () => {
    await api.DELETE("/api/v1/links/{id}", byId(link.id));
    toast("The link is deleted.", { action: { label: "Undo", run: () => restore.mutate() } });
  });
  return (
    <div className="-mr-2 shrink-0">
      <RulingMenu link={link}>
        {link.status === "deleted" ? (
          <MenuItem icon={<Undo2 />} onSelect={() => restore.mutate()}>
            Restore
          </MenuItem>
        ) : (
          <>
            <MenuItem icon={link.disabled ? <Play /> : <Pause />} onSelect={() => toggle.mutate()}>
              {link.disabled ? "Enable" : "Disable"}
            </MenuItem>
            <MenuItem danger icon={<Trash2 />} onSelect={() => remove.mutate()}>
              Delete
            </MenuItem>
          </>
        )}
      </RulingMenu>
    </div>
  );
}
