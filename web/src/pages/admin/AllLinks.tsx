import { Link } from "@tanstack/react-router";
import { Link2, Pause, Play, Trash2, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { api, byId, call, type Schemas } from "../../api/client";
import { useAction, useMe, usePages } from "../../api/queries";
import { readable, shortNumber, When } from "../../ui/format";
import { usePageState } from "../../ui/hooks";
import { Badge, Card, Rows } from "../../ui/layout";
import { Menu, MenuItem } from "../../ui/Menu";
import { Empty, Paged, type Tone } from "../../ui/states";
import { toast } from "../../ui/toasts";
import { ChoiceFilter, Filters, NoMatch, SearchFilter } from "./parts";

const statuses: Record<Schemas["Status"], { name: string; tone: Tone }> = {
  active: { name: "Active", tone: "good" },
  scheduled: { name: "Scheduled", tone: "accent" },
  used_up: { name: "Used up", tone: "warn" },
  expired: { name: "Expired", tone: "warn" },
  disabled: { name: "Disabled", tone: "plain" },
  deleted: { name: "Deleted", tone: "bad" },
};

export function AllLinks(): ReactNode {
  const isAdmin = useMe().can("instance:admin");
  const [{ q, status }] = usePageState();
  const filter = { q: q?.trim() || undefined, status: status as Schemas["Status"] | undefined };
  const links = usePages(["admin", "links", filter], (cursor, signal) =>
    call(api.GET("/api/v1/admin/links", { params: { query: { ...filter, cursor } }, signal })),
  );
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
          {Object.entries(statuses).map(([value, { name }]) => (
            <option key={value} value={value}>
              {name}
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

function LinkRow({ link, children }: { link: Schemas["Link"]; children: ReactNode }): ReactNode {
  const { name, tone } = statuses[link.status];
  return (
    <li className="flex items-center gap-2 px-4 py-3">
      <div className="min-w-0 flex-1">
        <div className="flex flex-wrap items-center gap-x-2">
          <Link
            to="/links/$id"
            params={{ id: link.id }}
            className="wrap-anywhere font-medium hover:underline"
          >
            {readable(link.short_url)}
          </Link>
          {link.status !== "active" && (
            <span className="shrink-0">
              <Badge tone={tone}>{name}</Badge>
            </span>
          )}
        </div>
        {link.title && (
          <p dir="auto" className="w-fit max-w-full truncate">
            {link.title}
          </p>
        )}
        <p className="mt-0.5 truncate text-muted text-xs" title={link.url}>
          {readable(link.url)}
        </p>
      </div>
      <div className="shrink-0 pl-1 text-right text-muted text-xs">
        <p>
          <span className="font-medium text-ink text-sm tabular-nums">{shortNumber(link.clicks)}</span>{" "}
          {link.clicks === 1 ? "click" : "clicks"}
        </p>
        <p className="hidden sm:block">
          made <When time={link.created_at} />
        </p>
      </div>
      {children}
    </li>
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
      <Menu label={`Actions for ${link.slug}`}>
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
      </Menu>
    </div>
  );
}
