// Asks the server where a described visitor would go, by the rules as they stand in the form.
import { useMutation } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { api, call } from "../../api/client";
import { sentence } from "../../api/queries";
import { Button } from "../../ui/Button";
import { readValues } from "../../ui/Form";
import { Input } from "../../ui/fields";
import { readable } from "../../ui/format";
import { Note } from "../../ui/states";
import { instant, newLink } from "./values";

const traits = [
  ["country", "Country", "DE"],
  ["device", "Device", "mobile"],
  ["os", "System", "iOS"],
  ["browser", "Browser", "Safari"],
  ["language", "Language", "de"],
  ["referrer", "Referrer", "news.example"],
  ["query", "Query", "promo=1"],
  ["time", "Time", ""],
] as const;

export function RuleTester({ original }: { original: string }): ReactNode {
  const [visitor, setVisitor] = useState<Record<string, string>>({});
  const test = useMutation({
    mutationFn: (form: HTMLFormElement) => {
      const values = readValues(form);
      const { url, rules, forward_query } = newLink(
        values,
        values.text("url").trim().split("\n")[0] ?? "",
        original,
      );
      return call(
        api.POST("/api/v1/links/explain", {
          body: {
            link: { url, rules, forward_query },
            visitor: { ...visitor, time: instant(visitor.time ?? "") },
          },
        }),
      );
    },
  });
  function onKeyDown(event: KeyboardEvent<HTMLInputElement>): void {
    if (event.key !== "Enter") return;
    event.preventDefault();
    test.mutate(event.currentTarget.form as HTMLFormElement);
  }
  return (
    <fieldset aria-label="Try a visitor" className="flex min-w-0 flex-col gap-3 rounded-lg bg-page p-3">
      <p className="font-medium">Try a visitor</p>
      <div className="grid grid-cols-2 gap-3 md:grid-cols-4">
        {traits.map(([name, label, example]) => (
          <Input
            key={name}
            label={label}
            type={name === "time" ? "datetime-local" : "text"}
            placeholder={example}
            autoCapitalize="none"
            value={visitor[name] ?? ""}
            onKeyDown={onKeyDown}
            onChange={(event) => setVisitor({ ...visitor, [name]: event.target.value })}
          />
        ))}
      </div>
      <Button
        className="self-start"
        icon={<FlaskConical />}
        busy={test.isPending}
        onClick={(event) => test.mutate(event.currentTarget.form as HTMLFormElement)}
      >
        Test
      </Button>
      <div aria-live="polite" className="empty:hidden">
        {test.error && <Note tone="bad">{sentence(test.error.message)}</Note>}
        {test.data && (
          <Note tone="accent">
            <p className="font-semibold">{readable(test.data.url ?? "")}</p>
            <p>{test.data.reason}</p>
            {test.data.skipped.map(({ rule, condition }) => (
              <p key={rule} className="text-xs">
                Rule {rule + 1} does not match on {condition}.
              </p>
            ))}
          </Note>
        )}
      </div>
    </fieldset>
  );
}
