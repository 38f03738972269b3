import { Link } from "@tanstack/react-router";
import { KeyRound, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { api, byId, call, type Schemas } from "../../api/client";
import { usePages } from "../../api/queries";
import { FormDialog } from "../../ui/Dialog";
import { When } from "../../ui/format";
import { Badge, Card, Row, Rows } from "../../ui/layout";
import { Empty, Paged } from "../../ui/states";
import { DialogButton } from "./dialogs";
import { NewKey } from "./NewKey";
import { useWorkspaceName } from "./queries";

export function Keys(): ReactNode {
  const keys = usePages(["keys"], (cursor, signal) =>
    call(api.GET("/api/v1/keys", { params: { query: { cursor } }, signal })),
  );
  const nameOf = useWorkspaceName();
  return (
    <Card
      title="API keys"
      flush
      description={
        <>
          A key lets a program use{" "}
          <Link to="/reference" className="link">
            the API
          </Link>{" "}
          as you, in one workspace.
        </>
      }
      actions={
        <DialogButton variant="primary" icon={<Plus />} dialog={(close) => <NewKey onClose={close} />}>
          New key
        </DialogButton>
      }
    >
      <Paged
        query={keys}
        empty={
          <Empty icon={<KeyRound />} title="No keys yet">
            Make one to shorten links from a script or another app.
          </Empty>
        }
      >
        {(items) => (
          <Rows>
            {items.map((key) => (
              <Key key={key.id} apiKey={key} workspace={nameOf(key.workspace_id)} />
            ))}
          </Rows>
        )}
      </Paged>
    </Card>
  );
}

function Key({ apiKey, workspace }: { apiKey: Schemas["ApiKey"]; workspace?: string }): ReactNode {
  const { id, name, hint, scopes, expires_at, last_used_at } = apiKey;
  const hasExpired = expires_at && Date.parse(expires_at) <= Date.now();
  const detail = (
    <>
      <code>{hint}…</code>
      {workspace && ` · In ${workspace}`} ·{" "}
      {last_used_at ? (
        <>
          Used <When time={last_used_at} />
        </>
      ) : (
        "Never used"
      )}
      {expires_at && !hasExpired && (
        <>
          {" "}
          · Expires <When time={expires_at} />
        </>
      )}
      <div className="mt-1.5 flex flex-wrap gap-1">
        {hasExpired && <Badge tone="bad">Expired</Badge>}
        {apiKey.timed_signatures && <Badge tone="warn">Timed signatures</Badge>}
        {scopes.map((scope) => (
          <Badge key={scope}>{scope}</Badge>
        ))}
      </div>
    </>
  );
  const dialog = (close: () => void): ReactNode => (
    <FormDialog
      title="Revoke this key?"
      submit="Revoke"
      variant="danger"
      onClose={close}
      action={() => api.DELETE("/api/v1/keys/{id}", byId(id))}
    >
      <p className="wrap-anywhere">
        <bdi className="font-semibold">{name}</bdi> stops working at once, and so do any keys that were made
        with it.
      </p>
    </FormDialog>
  );
  return (
    <Row title={<bdi>{name}</bdi>} detail={detail}>
      <DialogButton aria-label={`Revoke ${name}`} dialog={dialog}>
        Revoke
      </DialogButton>
    </Row>
  );
}
