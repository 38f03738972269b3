import { Pencil, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { api, byId, call, type Schemas } from "../../api/client";
import { useMe, usePages } from "../../api/queries";
import { FormDialog } from "../../ui/Dialog";
import { Input } from "../../ui/fields";
import { readable } from "../../ui/format";
import { Badge, Card, Rows } from "../../ui/layout";
import { Empty, Paged } from "../../ui/states";
import { DnsSteps, PointingStep } from "./DnsSteps";
import { type Closable, DialogButton } from "./dialogs";

type Domain = Schemas["Domain"];

export function Domains(): ReactNode {
  const canAdd = useMe().can("workspace:manage");
  const domains = usePages(["domain pages"], (cursor, signal) =>
    call(api.GET("/api/v1/domains", { params: { query: { cursor } }, signal })),
  );
  return (
    <Card
      title="Domains"
      description="Every workspace shares the main domain. One that you add has slugs of its own."
      flush
      actions={
        canAdd && (
          <DialogButton variant="primary" icon={<Plus />} dialog={(close) => <Add onClose={close} />}>
            Add domain
          </DialogButton>
        )
      }
    >
      <Paged query={domains} empty={<Empty title="No domains" />}>
        {(items) => (
          <Rows>
            {items.map((domain) => (
              <DomainRow key={domain.id} domain={domain} />
            ))}
          </Rows>
        )}
      </Paged>
    </Card>
  );
}

function DomainRow({ domain }: { domain: Domain }): ReactNode {
  const { host, status, root_url, not_found_url } = domain;
  const isMain = !domain.workspace_id;
  const canEdit = useMe().can(isMain ? "instance:admin" : "workspace:manage");
  const isRemoved = status === "removed";
  return (
    <li className="flex flex-col gap-3 px-4 py-3">
      <div className="flex items-start gap-3">
        <div className="min-w-0 flex-1">
          <div className="flex min-h-9 flex-wrap items-center gap-x-2 gap-y-1 py-1">
            <h3 className="wrap-anywhere font-medium">{host}</h3>
            {isMain ? <Badge tone="accent">Main</Badge> : badges[status]}
          </div>
          {isRemoved && <p className="text-muted text-xs">Its links work again if you add it again.</p>}
          {root_url && <Destination label="Its root goes to" url={root_url} />}
          {not_found_url && <Destination label="Unknown slugs go to" url={not_found_url} />}
        </div>
        {canEdit && !isRemoved && (
          <div className="-mr-2 flex">
            <DialogButton
              variant="quiet"
              aria-label={`Edit ${host}`}
              icon={<Pencil />}
              dialog={(close) => <Edit domain={domain} onClose={close} />}
            />
            {!isMain && (
              <DialogButton
                variant="quiet"
                aria-label={`Remove ${host}`}
                icon={<Trash2 />}
                dialog={(close) => <Remove domain={domain} onClose={close} />}
              />
            )}
          </div>
        )}
      </div>
      {canEdit && domain.txt_record && <DnsSteps domain={domain} record={domain.txt_record} />}
    </li>
  );
}

const badges: Record<Domain["status"], ReactNode> = {
  pending: <Badge tone="warn">Not verified</Badge>,
  active: <Badge tone="good">Active</Badge>,
  removed: <Badge>Removed</Badge>,
};

function Destination({ label, url }: { label: string; url: string }): ReactNode {
  return (
    <p title={url} className="mb-0.5 line-clamp-2 break-all text-muted text-xs">
      {label}{" "}
      <bdi dir="ltr" className="text-ink">
        {readable(url)}
      </bdi>
    </p>
  );
}

function Add({ onClose }: Closable): ReactNode {
  const isAdmin = useMe().can("instance:admin");
  return (
    <FormDialog
      title="Add a domain"
      submit="Add"
      onClose={onClose}
      action={(values) => api.POST("/api/v1/domains", { body: { host: values.text("host").trim() } })}
    >
      <Input
        name="host"
        label="Domain"
        placeholder="go.example.com"
        inputMode="url"
        autoCapitalize="none"
        autoComplete="off"
        spellCheck={false}
        required
        hint={
          isAdmin
            ? "You are an admin, so it is active at once."
            : "Next you add a DNS record, to show that it is yours."
        }
      />
      {isAdmin && <PointingStep host="it" />}
    </FormDialog>
  );
}

function Edit({ domain, onClose }: Closable & { domain: Domain }): ReactNode {
  const url = {
    inputMode: "url",
    placeholder: "https://example.com",
    autoCapitalize: "none",
    autoComplete: "off",
  } as const;
  return (
    <FormDialog
      title={domain.host}
      submit="Save"
      onClose={onClose}
      action={(values) =>
        api.PATCH("/api/v1/domains/{id}", {
          ...byId(domain.id),
          body: { root_url: values.optional("root_url"), not_found_url: values.optional("not_found_url") },
        })
      }
    >
      <Input
        name="root_url"
        label="Root destination"
        hint="Where a visit with no slug goes."
        defaultValue={domain.root_url ?? ""}
        {...url}
      />
      <Input
        name="not_found_url"
        label="Not-found destination"
        hint="Where a slug goes that is unknown or has not started."
        defaultValue={domain.not_found_url ?? ""}
        {...url}
      />
    </FormDialog>
  );
}

function Remove({ domain, onClose }: Closable & { domain: Domain }): ReactNode {
  return (
    <FormDialog
      title={`Remove ${domain.host}?`}
      submit="Remove"
      variant="danger"
      onClose={onClose}
      action={() => api.DELETE("/api/v1/domains/{id}", byId(domain.id))}
    >
      <p className="text-muted">
        {domain.status === "pending"
          ? "It has not been verified, so no link is affected."
          : "Every short link on it stops working, until this workspace adds it again."}
      </p>
    </FormDialog>
  );
}
