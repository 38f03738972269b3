// An admin's decisions on one link. Each closes its reports.
import { GlobeLock, ShieldAlert, ShieldBan, ShieldCheck, UserX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, byId, call, type Schemas } from "../../../api/client";
import { useAction } from "../../../api/queries";
import { FormDialog } from "../../../ui/Dialog";
import { readable } from "../../../ui/format";
import { Menu, MenuDivider, MenuItem } from "../../../ui/Menu";
import { toast } from "../../../ui/toasts";
import { BlockAll } from "./BlockAll";
import { useMaker } from "./makers";

type Link = Schemas["Link"];
type Ruling = Schemas["Ruling"];

function send(link: Link, ruling: Ruling): Promise<Link> {
  return call(api.POST("/api/v1/admin/links/{id}/ruling", { ...byId(link.id), body: { ruling } }));
}

async function rule(link: Link, ruling: Ruling): Promise<void> {
  const { flag } = await send(link, ruling);
  const outcomes = {
    block: "The link is blocked.",
    warn:
      flag?.level === "blocked"
        ? "The link stays blocked, since a warning does not soften a block from elsewhere."
        : "The link now warns its visitors.",
    clear: "The link is cleared.",
    dismiss: "The reports are dismissed.",
  };
  toast(outcomes[ruling]);
}

export function useRuling(link: Link): ReturnType<typeof useAction<Ruling>> {
  return useAction((ruling: Ruling) => rule(link, ruling));
}

interface DialogProps {
  link: Link;
  onClose: () => void;
}

export function ClearDialog({ link, onClose }: DialogProps): ReactNode {
  return (
    <FormDialog title="Clear this link?" submit="Clear" action={() => rule(link, "clear")} onClose={onClose}>
      <p>
        Visitors of <b className="wrap-anywhere">{readable(link.short_url)}</b> are let through again. Any
        destination of it that screening objects to goes on the list as allowed, for every link.
      </p>
    </FormDialog>
  );
}

function BlockAlike({ link, subject, onClose }: DialogProps & { subject: "host" | "user" }): ReactNode {
  const maker = useMaker(link);
  async function closeReports(): Promise<void> {
    const { flag } = await send(link, "dismiss");
    // A narrower entry that allows its URL outranks the new one.
    if (flag?.level !== "blocked") await send(link, "block");
  }
  const target =
    subject === "host"
      ? { value: hostOf(link) }
      : { value: link.created_by ?? "", name: maker ?? "its maker" };
  return <BlockAll subject={subject} {...target} onListed={closeReports} onClose={onClose} />;
}

function hostOf({ url }: Link): string {
  return /^https?:/.test(url) ? (URL.parse(url)?.hostname ?? "") : "";
}

/** `children` come first. `hasButtons` leaves out the rulings that stand beside the menu. */
export function RulingMenu({
  link,
  hasButtons,
  children,
}: {
  link: Link;
  hasButtons?: boolean;
  children?: ReactNode;
}): ReactNode {
  const [dialog, setDialog] = useState<"clear" | "host" | "user">();
  const onClose = (): void => setDialog(undefined);
  const ruling = useRuling(link);
  const own = link.flag?.source === "admin" && link.flag.level;
  return (
    <>
      <Menu label={`Actions for ${link.slug}`}>
        {children}
        {children && <MenuDivider />}
        {link.flag && (
          <MenuItem icon={<ShieldCheck />} onSelect={() => setDialog("clear")}>
            Clear
          </MenuItem>
        )}
        {!hasButtons && own !== "warned" && (
          <MenuItem icon={<ShieldAlert />} onSelect={() => ruling.mutate("warn")}>
            Warn
          </MenuItem>
        )}
        {!hasButtons && own !== "blocked" && (
          <MenuItem danger icon={<ShieldBan />} onSelect={() => ruling.mutate("block")}>
            Block
          </MenuItem>
        )}
        {hostOf(link) && (
          <MenuItem danger icon={<GlobeLock />} onSelect={() => setDialog("host")}>
            Block every link to this host
          </MenuItem>
        )}
        {link.created_by && (
          <MenuItem danger icon={<UserX />} onSelect={() => setDialog("user")}>
            Block every link of this user
          </MenuItem>
        )}
      </Menu>
      {dialog === "clear" && <ClearDialog link={link} onClose={onClose} />}
      {dialog && dialog !== "clear" && <BlockAlike link={link} subject={dialog} onClose={onClose} />}
    </>
  );
}
