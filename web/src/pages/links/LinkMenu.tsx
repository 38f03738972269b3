import { useNavigate } from "@tanstack/react-router";
import { ArchiveRestore, ChartLine, Pause, Pencil, Play, QrCode, Trash2, Type } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Schemas } from "../../api/client";
import { useAction, useMe } from "../../api/queries";
import { readable } from "../../ui/format";
import { Menu, MenuDivider, MenuItem } from "../../ui/Menu";
import { setDeleted, setDisabled } from "./changes";
import { QrDialog } from "./QrDialog";
import { fetchTitle } from "./titles";

export function LinkMenu({ link }: { link: Schemas["Link"] }): ReactNode {
  const { id } = link;
  const navigate = useNavigate();
  const canEdit = useMe().can("links:write");
  const [showsCode, setShowsCode] = useState(false);
  const { mutate } = useAction((change: () => Promise<void>) => change());
  return (
    <div className="shrink-0">
      <Menu label={`Actions for ${readable(link.short_url)}`}>
        <MenuItem icon={<Pencil />} onSelect={() => navigate({ to: "/links/$id", params: { id } })}>
          {canEdit ? "Edit" : "Details"}
        </MenuItem>
        <MenuItem icon={<ChartLine />} onSelect={() => navigate({ to: "/analytics", search: { link: id } })}>
          Analytics
        </MenuItem>
        <MenuItem icon={<QrCode />} onSelect={() => setShowsCode(true)}>
          QR code
        </MenuItem>
        {canEdit && <MenuDivider />}
        {canEdit && link.status === "deleted" && (
          <MenuItem icon={<ArchiveRestore />} onSelect={() => mutate(() => setDeleted([id], false))}>
            Restore
          </MenuItem>
        )}
        {canEdit && link.status !== "deleted" && (
          <>
            <MenuItem icon={<Type />} onSelect={() => mutate(() => fetchTitle(link))}>
              Fetch title
            </MenuItem>
            <MenuItem
              icon={link.disabled ? <Play /> : <Pause />}
              onSelect={() => mutate(() => setDisabled([id], !link.disabled))}
            >
              {link.disabled ? "Enable" : "Disable"}
            </MenuItem>
            <MenuItem danger icon={<Trash2 />} onSelect={() => mutate(() => setDeleted([id], true))}>
              Delete
            </MenuItem>
          </>
        )}
      </Menu>
      {showsCode && <QrDialog link={link} onClose={() => setShowsCode(false)} />}
    </div>
  );
}
