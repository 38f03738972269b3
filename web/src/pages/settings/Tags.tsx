import { Link } from "@tanstack/react-router";
import { Merge, Pencil, Tag as TagIcon, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, call, type Schemas } from "../../api/client";
import { useMe, usePages } from "../../api/queries";
import { FormDialog } from "../../ui/Dialog";
import { Input, SearchBox, Select } from "../../ui/fields";
import { plural } from "../../ui/format";
import { Card, Rows } from "../../ui/layout";
import { Menu, MenuItem } from "../../ui/Menu";
import { Empty, Paged } from "../../ui/states";
import { toast } from "../../ui/toasts";
import type { Closable } from "./dialogs";

type Tag = Schemas["Tag"];

interface Change {
  kind: "rename" | "merge" | "remove";
  tag: Tag;
}

export function Tags(): ReactNode {
  const canWrite = useMe().can("links:write");
  const tags = usePages(["tag pages"], (cursor, signal) =>
    call(api.GET("/api/v1/tags", { params: { query: { cursor, limit: 1000 } }, signal })),
  );
  const [search, setSearch] = useState("");
  const [change, setChange] = useState<Change>();
  const all = tags.data ?? [];
  const found = all.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()));
  const row = (tag: Tag): ReactNode => (
    <li key={tag.name} className="flex min-h-11 items-center gap-3 py-1 pr-2 pl-4">
      <span className="wrap-anywhere min-w-0 flex-1 font-medium">
        <bdi>{tag.name}</bdi>
      </span>
      <Link
        to="/"
        search={{ tag: tag.name }}
        className="shrink-0 py-1 pr-2 text-muted tabular-nums hover:underline"
      >
        {plural(tag.links, "link")}
      </Link>
      {canWrite && (
        <Menu label={`Change the tag ${tag.name}`}>
          <MenuItem icon={<Pencil />} onSelect={() => setChange({ kind: "rename", tag })}>
            Rename
          </MenuItem>
          {all.length > 1 && (
            <MenuItem icon={<Merge />} onSelect={() => setChange({ kind: "merge", tag })}>
              Merge into another
            </MenuItem>
          )}
          <MenuItem icon={<Trash2 />} danger onSelect={() => setChange({ kind: "remove", tag })}>
            Remove
          </MenuItem>
        </Menu>
      )}
    </li>
  );
  return (
    <Card
      title="Tags"
      description={canWrite && "A change here reaches every link that has the tag."}
      flush
      actions={
        (all.length > 8 || search) && (
          <SearchBox label="Find a tag" value={search} onChange={(event) => setSearch(event.target.value)} />
        )
      }
    >
      <Paged
        query={tags}
        empty={
          <Empty icon={<TagIcon />} title="No tags yet">
            A tag shows here once a link has it.
          </Empty>
        }
      >
        {() =>
          found.length ? (
            <div className="max-h-96 overflow-y-auto">
              <Rows>{found.map(row)}</Rows>
            </div>
          ) : (
            <Empty title="No tag matches" />
          )
        }
      </Paged>
      {change && (
        <ChangeDialog
          {...change}
          others={all.filter(({ name }) => name !== change.tag.name)}
          onClose={() => setChange(undefined)}
        />
      )}
    </Card>
  );
}

function ChangeDialog({ kind, tag, others, onClose }: Change & Closable & { others: Tag[] }): ReactNode {
  async function retag(to: string | null): Promise<void> {
    const { links } = await call(api.POST("/api/v1/tags/rename", { body: { from: [tag.name], to } }));
    toast(`Changed ${plural(links, "link")}.`);
  }
  const name = <bdi className="font-semibold">{tag.name}</bdi>;
  if (kind === "rename") {
    return (
      <FormDialog
        title="Rename the tag"
        submit="Rename"
        onClose={onClose}
        action={(values) => retag(values.text("to"))}
      >
        <Input
          name="to"
          label="Name"
          hint="If another tag has this name, the two are merged."
          defaultValue={tag.name}
          pattern=".*\S.*"
          dir="auto"
          autoComplete="off"
          required
        />
      </FormDialog>
    );
  }
  if (kind === "merge") {
    return (
      <FormDialog
        title="Merge tags"
        submit="Merge"
        onClose={onClose}
        action={(values) => retag(values.text("to"))}
      >
        <p className="wrap-anywhere">Links that have {name} get the other tag in its place.</p>
        <Select name="to" label="Merge into">
          {others.map(({ name }) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </Select>
      </FormDialog>
    );
  }
  return (
    <FormDialog
      title="Remove the tag?"
      submit="Remove"
      variant="danger"
      onClose={onClose}
      action={() => retag(null)}
    >
      <p className="wrap-anywhere">
        This takes {name} off {plural(tag.links, "link")}. No link is deleted.
      </p>
    </FormDialog>
  );
}
