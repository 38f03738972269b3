import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "@tanstack/react-router";
import { ArrowLeft, ChartLine, QrCode, Type } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, byId, call, type Schemas } from "../../api/client";
import { useAction, useMe } from "../../api/queries";
import { enter } from "../../shell/session";
import { Button, buttonClass, CopyButton } from "../../ui/Button";
import { dateTime, plural, readable, When } from "../../ui/format";
import { PageTitle } from "../../ui/layout";
import { Loaded, Note } from "../../ui/states";
import { setDeleted } from "../links/changes";
import { FlagNote } from "../links/flags";
import { QrDialog } from "../links/QrDialog";
import { Marks } from "../links/status";
import { fetchTitle } from "../links/titles";
import { Aliases } from "./Aliases";
import { EditForm } from "./EditForm";
import { Endings } from "./Endings";
import { History } from "./History";
import { Sharing } from "./Sharing";

export function LinkPage(): ReactNode {
  const { id } = useParams({ from: "/shell/links/$id" });
  const link = useQuery({
    queryKey: ["link page", id],
    queryFn: () => call(api.GET("/api/v1/links/{id}", byId(id))),
  });
  return (
    <>
      <Link to="/" className="-mb-2 flex items-center gap-1 self-start py-1 text-muted hover:text-ink">
        <ArrowLeft className="size-4" />
        All links
      </Link>
      <Loaded query={link} rows={8}>
        {(link) => <Details key={link.id} link={link} />}
      </Loaded>
    </>
  );
}

function Details({ link }: { link: Schemas["Link"] }): ReactNode {
  const me = useMe();
  const [showsCode, setShowsCode] = useState(false);
  const restore = useAction(() => setDeleted([link.id], false));
  const fetching = useAction(() => fetchTitle(link));
  const canEdit = me.can("links:write") && link.status !== "deleted";
  return (
    <>
      <PageTitle title={readable(link.short_url)}>
        <CopyButton variant="secondary" label="Copy" text={link.short_url}>
          Copy
        </CopyButton>
        <Button icon={<QrCode />} onClick={() => setShowsCode(true)}>
          QR code
        </Button>
        {canEdit && (
          <Button icon={<Type />} busy={fetching.isPending} onClick={() => fetching.mutate()}>
            Fetch title
          </Button>
        )}
        <Link to="/analytics" search={{ link: link.id }} className={buttonClass()}>
          <ChartLine />
          {plural(link.clicks, "click")}
        </Link>
      </PageTitle>
      <p className="-mt-2 flex flex-wrap items-center gap-2 text-muted">
        <span>
          Made <When time={link.created_at} />
        </span>
        <Marks link={link} />
      </p>
      {link.workspace_id !== me.workspace.id && (
        <Note>
          This link is in another workspace.{" "}
          <button type="button" className="link" onClick={() => enter(link.workspace_id, `links/${link.id}`)}>
            Open that one
          </button>{" "}
          to choose among its domains and tags.
        </Note>
      )}
      {link.status === "deleted" && (
        <Note tone="warn">
          This link is deleted, and answers that it was removed.{" "}
          {me.can("links:write") && (
            <button type="button" className="link" onClick={() => restore.mutate()}>
              Restore it
            </button>
          )}
        </Note>
      )}
      {link.flag && <FlagNote flag={link.flag} />}
      {link.broken && (
        <Note tone="warn">
          This link has been broken since {dateTime(link.broken.since)}: its destination {link.broken.reason}.
          It still redirects. The mark goes when a check succeeds, or the destination is changed.
        </Note>
      )}
      <div className="grid items-start gap-4 lg:grid-cols-[minmax(0,1fr)_22rem]">
        <div className="flex min-w-0 flex-col gap-4">
          <EditForm link={link} canEdit={canEdit} />
          <History link={link} />
        </div>
        <div className="flex min-w-0 flex-col gap-4">
          <Aliases link={link} canEdit={canEdit} />
          <Sharing link={link} canEdit={canEdit} />
          {me.can("links:write") && <Endings link={link} />}
        </div>
      </div>
      {showsCode && <QrDialog link={link} onClose={() => setShowsCode(false)} />}
    </>
  );
}
