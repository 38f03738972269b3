import { useQuery } from "@tanstack/react-query";
import { Unlink } from "lucide-react";
import { type ReactNode, useState } from "react";
import { ApiError, api, call, type Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Form, Submit, type Values } from "../../ui/Form";
import { dateTime, number, readable } from "../../ui/format";
import { useLinkToken } from "../../ui/hooks";
import { Badge } from "../../ui/layout";
import { Empty, Loaded, Note } from "../../ui/states";
import { toast } from "../../ui/toasts";
import { statuses } from "../links/status";
import { PublicScreen, ShortUrl, UrlField } from "./parts";

const PATH = "/api/v1/public/links/{token}";

export function ManagePage(): ReactNode {
  const token = useLinkToken();
  const link = useQuery({
    queryKey: ["anonymous link", token],
    queryFn: () => call(api.GET(PATH, { params: { path: { token } } })),
    enabled: Boolean(token),
  });
  const isUnknown = !token || (link.error instanceof ApiError && link.error.status === 404);
  return (
    <PublicScreen
      title="Your short link"
      lead={!isUnknown && "Keep this page's address to yourself: anyone who has it can change the link."}
    >
      {isUnknown ? (
        <Empty icon={<Unlink />} title="This address manages no link">
          Check that you copied all of the secret link. If you did, its short link no longer exists.
        </Empty>
      ) : (
        <Loaded query={link}>{(link) => <Details key={link.token} link={link} />}</Loaded>
      )}
    </PublicScreen>
  );
}

function Details({ link }: { link: Schemas["AnonymousLink"] }): ReactNode {
  const { label, tone } = statuses[link.status];
  const facts = Object.entries({
    Status: <Badge tone={tone}>{label}</Badge>,
    Clicks: number(link.clicks),
    [link.status === "expired" ? "Expired" : "Expires"]: link.expires_at
      ? dateTime(link.expires_at)
      : "Never",
  });
  return (
    <>
      <ShortUrl url={link.short_url} />
      <dl className="flex flex-wrap gap-x-10 gap-y-3 border-y py-4">
        {facts.map(([name, value]) => (
          <div key={name}>
            <dt className="mb-0.5 text-muted text-xs">{name}</dt>
            <dd className="font-medium">{value}</dd>
          </div>
        ))}
      </dl>
      {link.status === "blocked" && (
        <Note tone="bad">This link is suspected of abuse, so visitors cannot get through.</Note>
      )}
      {link.status === "deleted" ? (
        <Note>This link is deleted, and tells its visitors so.</Note>
      ) : (
        <Changes link={link} />
      )}
    </>
  );
}

function Changes({ link }: { link: Schemas["AnonymousLink"] }): ReactNode {
  const [isDeleting, setDeleting] = useState(false);
  const params = { path: { token: link.token } };
  async function save(values: Values): Promise<void> {
    await api.PATCH(PATH, { params, body: { url: values.text("url") } });
    toast("The destination is changed.");
  }
  return (
    <Form action={save}>
      <UrlField key={link.url} name="url" label="Destination" defaultValue={link.url} />
      <div className="flex justify-between gap-2">
        <Submit>Save</Submit>
        <Button variant="danger" onClick={() => setDeleting(true)}>
          Delete
        </Button>
      </div>
      {isDeleting && (
        <FormDialog
          title="Delete this link?"
          submit="Delete"
          variant="danger"
          action={() => api.DELETE(PATH, { params })}
          onClose={() => setDeleting(false)}
        >
          <p>
            <b className="wrap-anywhere">{readable(link.short_url)}</b> stops working at once. You cannot undo
            it.
          </p>
        </FormDialog>
      )}
    </Form>
  );
}
