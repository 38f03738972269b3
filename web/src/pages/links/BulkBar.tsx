import { ArchiveRestore, CalendarClock, Copy, Pause, Play, Tag, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Schemas } from "../../api/client";
import { useAction } from "../../api/queries";
import { Button, copy } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Input } from "../../ui/fields";
import { browserZone, number, plural } from "../../ui/format";
import { Menu, MenuItem } from "../../ui/Menu";
import { toast } from "../../ui/toasts";
import { instant, list } from "../linkform/values";
import { changeLinks, setDeleted, setDisabled } from "./changes";

interface Props {
  chosen: Schemas["Link"][];
  /** How many links are shown. */
  count: number;
  onAll: (isAll: boolean) => void;
}

export function BulkBar({ chosen, count, onAll }: Props): ReactNode {
  const ids = chosen.map((link) => link.id);
  const [dialog, setDialog] = useState<"tags" | "expiry">();
  const { mutate } = useAction((change: () => Promise<unknown>) => change());
  const onClose = (): void => setDialog(undefined);
  const copyAll = async (): Promise<void> =>
    toast(
      (await copy(chosen.map((link) => link.short_url).join("\n")))
        ? "Copied."
        : "The browser did not allow copying.",
    );
  const isDeleted = chosen[0]?.status === "deleted";
  return (
    <div className="sticky top-0 z-10 flex h-11 items-center gap-1 rounded-t-xl border-b bg-surface pr-1.5 pl-3 sm:pr-2 sm:pl-4">
      <label className="mr-auto flex items-center gap-3 py-2 text-muted sm:gap-4">
        <input
          type="checkbox"
          className="size-4"
          checked={ids.length === count}
          onChange={(event) => onAll(event.target.checked)}
          ref={(box) =>
            void (box && Object.assign(box, { indeterminate: ids.length > 0 && ids.length < count }))
          }
        />
        {ids.length ? `${number(ids.length)} selected` : "Select all"}
      </label>
      {ids.length > 0 && (
        <Button
          variant="quiet"
          icon={isDeleted ? <ArchiveRestore /> : <Trash2 />}
          onClick={() => mutate(() => setDeleted(ids, !isDeleted).then(() => onAll(false)))}
        >
          {isDeleted ? "Restore" : "Delete"}
        </Button>
      )}
      {ids.length > 0 && !isDeleted && (
        <>
          <Button variant="quiet" icon={<Tag />} onClick={() => setDialog("tags")}>
            Tag
          </Button>
          <Menu label="More for the selected links">
            <MenuItem icon={<Copy />} onSelect={copyAll}>
              Copy the short links
            </MenuItem>
            <MenuItem icon={<CalendarClock />} onSelect={() => setDialog("expiry")}>
              Set the expiry
            </MenuItem>
            <MenuItem icon={<Pause />} onSelect={() => mutate(() => setDisabled(ids, true))}>
              Disable
            </MenuItem>
            <MenuItem icon={<Play />} onSelect={() => mutate(() => setDisabled(ids, false))}>
              Enable
            </MenuItem>
          </Menu>
        </>
      )}
      {dialog === "tags" && (
        <FormDialog
          title={`Tag ${plural(ids.length, "link")}`}
          submit="Save"
          onClose={onClose}
          action={(values) =>
            changeLinks(
              ids,
              { add_tags: list(values.text("add_tags")), remove_tags: list(values.text("remove_tags")) },
              "tagged",
            )
          }
        >
          <Input name="add_tags" label="Tags to add" hint="With commas between them." />
          <Input name="remove_tags" label="Tags to remove" />
        </FormDialog>
      )}
      {dialog === "expiry" && (
        <FormDialog
          title={`Expiry of ${plural(ids.length, "link")}`}
          submit="Save"
          onClose={onClose}
          action={(values) => changeLinks(ids, { expires_at: instant(values.text("expires_at")) }, "changed")}
        >
          <Input
            name="expires_at"
            type="datetime-local"
            label="Expires"
            hint={`In ${browserZone}. Leave it empty for no expiry.`}
          />
        </FormDialog>
      )}
    </div>
  );
}
