import { KeyRound } from "lucide-react";
import type { ReactNode } from "react";
import { api, byId, call, type Schemas } from "../../api/client";
import { usePages } from "../../api/queries";
import { Dialog } from "../../ui/Dialog";
import { Form, Submit } from "../../ui/Form";
import { When } from "../../ui/format";
import { Row, Rows } from "../../ui/layout";
import { Empty, Paged } from "../../ui/states";

export function UserKeys({ user, onClose }: { user: Schemas["User"]; onClose: () => void }): ReactNode {
  const keys = usePages(["admin", "keys", user.id], (cursor, signal) =>
    call(
      api.GET("/api/v1/admin/users/{id}/keys", {
        params: { path: { id: user.id }, query: { cursor } },
        signal,
      }),
    ),
  );
  return (
    <Dialog wide title={`API keys of ${user.email}`} onClose={onClose}>
      <div className="rounded-lg border">
        <Paged query={keys} empty={<Empty icon={<KeyRound />} title="They have no API keys" />}>
          {(items) => (
            <Rows>
              {items.map((key) => (
                <KeyRow key={key.id} apiKey={key} />
              ))}
            </Rows>
          )}
        </Paged>
      </div>
    </Dialog>
  );
}

function KeyRow({
  apiKey: { id, name, hint, scopes, last_used_at, expires_at },
}: {
  apiKey: Schemas["ApiKey"];
}): ReactNode {
  const detail = (
    <>
      <code>{hint}</code> ·{" "}
      {last_used_at ? (
        <>
          used <When time={last_used_at} />
        </>
      ) : (
        "never used"
      )}
      {expires_at && (
        <>
          {" "}
          · {Date.parse(expires_at) < Date.now() ? "expired" : "expires"} <When time={expires_at} />
        </>
      )}
      <p className="mt-0.5">{scopes.join(", ")}</p>
    </>
  );
  // A form shows a refusal in place. A toast would lie behind the dialog.
  return (
    <Row title={<bdi>{name}</bdi>} detail={detail}>
      <Form label={`Revoke ${name}`} action={() => api.DELETE("/api/v1/keys/{id}", byId(id))}>
        <Submit variant="danger">Revoke</Submit>
      </Form>
    </Row>
  );
}
