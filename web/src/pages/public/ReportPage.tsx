import { CircleCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, type Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { Form, Submit, type Values } from "../../ui/Form";
import { Select, Textarea } from "../../ui/fields";
import { Empty } from "../../ui/states";
import { PublicScreen, UrlField } from "./parts";

const reasons: Record<Schemas["ReportReason"], string> = {
  phishing: "Phishing: it poses as another site",
  malware: "Malware: it installs something harmful",
  spam: "Spam",
  other: "Something else",
};

export function ReportPage(): ReactNode {
  const [isSent, setSent] = useState(false);
  async function report(values: Values): Promise<void> {
    const body = {
      short_url: values.text("short_url"),
      reason: values.text("reason") as Schemas["ReportReason"],
      note: values.text("note"),
    };
    await api.POST("/api/v1/public/reports", { body });
    setSent(true);
  }
  return (
    <PublicScreen title="Report a link" lead="Tell this site's admins of a short link that does harm.">
      {isSent ? (
        <div role="status">
          <Empty icon={<CircleCheck />} title="Thank you">
            The admins will review the link.
            <Button className="text-ink" onClick={() => setSent(false)}>
              Report another
            </Button>
          </Empty>
        </div>
      ) : (
        <Form action={report}>
          <UrlField
            name="short_url"
            label="Short link"
            hint="The whole link, as you received it."
            autoFocus
          />
          <Select name="reason" label="What is wrong with it?">
            {Object.entries(reasons).map(([reason, text]) => (
              <option key={reason} value={reason}>
                {text}
              </option>
            ))}
          </Select>
          <Textarea name="note" label="Details (optional)" rows={4} maxLength={1000} />
          <Submit>Send the report</Submit>
        </Form>
      )}
    </PublicScreen>
  );
}
