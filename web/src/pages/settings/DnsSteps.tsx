import type { ReactNode } from "react";
import { api, byId, type Schemas } from "../../api/client";
import { useDomains } from "../../api/queries";
import { isLocal } from "../../shell/Banners";
import { CopyBox } from "../../ui/Button";
import { Form, Submit } from "../../ui/Form";
import { toast } from "../../ui/toasts";

export function PointingStep({ host }: { host: string }): ReactNode {
  const main = useDomains()
    .data?.find((domain) => !domain.workspace_id)
    ?.host.replace(/:\d+$/, "");
  const isName = main && !isLocal(main) && !/^[\d.]+$|^\[/.test(main);
  return (
    <p className="wrap-anywhere text-muted">
      Point {host} at this server, with{" "}
      {isName && (
        <>
          a CNAME record to <code className="text-ink text-xs">{main}</code> or{" "}
        </>
      )}
      an A record for its address. A proxy in front of Brevi has to accept the name and pass it on.
    </p>
  );
}

export function DnsSteps({
  domain,
  record,
}: {
  domain: Schemas["Domain"];
  record: Schemas["TxtRecord"];
}): ReactNode {
  async function verify(): Promise<void> {
    await api.POST("/api/v1/domains/{id}/verify", byId(domain.id));
    toast(`${domain.host} is verified.`);
  }
  return (
    <ol className="mb-1 flex flex-col gap-4">
      <Numbered number={1} title="Send visitors here">
        <PointingStep host={domain.host} />
      </Numbered>
      <Numbered number={2} title="Add this TXT record">
        <dl className="grid gap-2 lg:grid-cols-2">
          {Object.entries({ Name: record.name, Value: record.value }).map(([part, text]) => (
            <div key={part}>
              <dt className="mb-1 text-muted text-xs">{part}</dt>
              <dd>
                <CopyBox text={text} label={`Copy the record's ${part.toLowerCase()}`} />
              </dd>
            </div>
          ))}
        </dl>
      </Numbered>
      <Numbered number={3} title="Verify it">
        <Form action={verify} label={`Verify ${domain.host}`} className="flex flex-wrap gap-2">
          <p className="basis-full text-muted">A new record can take some time to spread.</p>
          <Submit variant="secondary">Verify</Submit>
        </Form>
      </Numbered>
    </ol>
  );
}

function Numbered({
  number,
  title,
  children,
}: {
  number: number;
  title: string;
  children: ReactNode;
}): ReactNode {
  return (
    <li className="flex gap-3">
      <span
        aria-hidden
        className="grid size-5 shrink-0 place-items-center rounded-full bg-accent-soft font-semibold text-accent text-xs"
      >
        {number}
      </span>
      <div className="flex min-w-0 flex-1 flex-col gap-1">
        <h4 className="font-medium">{title}</h4>
        {children}
      </div>
    </li>
  );
}
