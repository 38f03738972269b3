import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, call, type Schemas } from "../../../api/client";
import { sentence } from "../../../api/queries";
import { Form, Submit } from "../../../ui/Form";
import { Input } from "../../../ui/fields";
import { Card } from "../../../ui/layout";
import { Note } from "../../../ui/states";
import { FlagReason, levels } from "../../links/flags";

export function CheckUrl(): ReactNode {
  const [url, setUrl] = useState("");
  // As a query, the answer follows changes to the list.
  const { data, error } = useQuery({
    queryKey: ["admin", "judgement", url],
    queryFn: () => call(api.POST("/api/v1/admin/screening/check", { body: { url } })),
    enabled: Boolean(url),
  });
  return (
    <Card
      title="Check a URL"
      description="By what is known already. Nothing is visited, and no service is asked."
    >
      <Form className="flex gap-2" action={async (values) => setUrl(values.text("url").trim())}>
        <Input
          bare
          name="url"
          label="URL to check"
          className="flex-1"
          placeholder="https://example.com/page"
          inputMode="url"
          autoCapitalize="none"
          autoComplete="off"
          required
        />
        <Submit variant="secondary">Check</Submit>
      </Form>
      <div aria-live="polite" className="empty:hidden">
        {error ? <Note tone="bad">{sentence(error.message)}</Note> : data && <Verdict {...data} />}
      </div>
    </Card>
  );
}

function Verdict(judgement: Schemas["Judgement"]): ReactNode {
  const { label, tone } = judgement.flag
    ? levels[judgement.flag.level]
    : ({ label: "Allowed", tone: "good" } as const);
  return (
    <Note tone={tone}>
      <p>
        <b>{label}.</b> <Ground {...judgement} />
      </p>
      <p className="mt-0.5 text-xs">
        Compared as <code>{judgement.canonical}</code>
      </p>
    </Note>
  );
}

function Ground({ flag, entry, feed }: Schemas["Judgement"]): ReactNode {
  if (entry) return `The admins' list has ${entry.value}${entry.note && `, with the note “${entry.note}”`}.`;
  if (feed) return `The feed ${feed} lists it.`;
  return flag ? <FlagReason flag={flag} /> : "Nothing is known against it.";
}
