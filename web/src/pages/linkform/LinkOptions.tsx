// Everything of a link but its destination. The common fields show, and the rest unfold.
import { CalendarClock, Image, KeyRound, Megaphone, ScanSearch, Settings2, Split } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "../../api/client";
import { Checkbox, Input, Textarea } from "../../ui/fields";
import { browserZone, dateTime, plural } from "../../ui/format";
import { Fold } from "../../ui/layout";
import { RulesEditor } from "./RulesEditor";
import { SlugFields } from "./SlugFields";
import { TagsField } from "./TagsField";
import { UtmFields } from "./UtmFields";
import { localTime, parameter } from "./values";

const pair = "grid gap-4 sm:grid-cols-2";

/** `url` is the destination of `link` as it is being edited. */
export function LinkOptions({ link, url = "" }: { link?: Schemas["Link"]; url?: string }): ReactNode {
  const protection = [link?.has_password && "Password", link?.max_clicks && plural(link.max_clicks, "visit")]
    .filter(Boolean)
    .join(", ");
  return (
    <div className="divide-y">
      <div className={`${pair} p-4`}>
        <SlugFields link={link} />
        <Input name="title" label="Title" dir="auto" defaultValue={link?.title ?? ""} />
        <TagsField tags={link?.tags ?? []} />
      </div>
      <Fold
        title="UTM parameters"
        icon={<Megaphone />}
        summary={link && (parameter(link.url, "utm_campaign") || parameter(link.url, "utm_source"))}
      >
        <UtmFields url={url} />
      </Fold>
      <Fold
        title="Dates"
        icon={<CalendarClock />}
        summary={link?.expires_at && `Until ${dateTime(link.expires_at)}`}
      >
        <div className={pair}>
          <Input
            name="starts_at"
            type="datetime-local"
            label="Starts"
            hint={`In ${browserZone}.`}
            defaultValue={localTime(link?.starts_at)}
          />
          <Input
            name="expires_at"
            type="datetime-local"
            label="Expires"
            hint={link?.expiry_from_plan && "Your plan sets this. A larger one lifts it."}
            defaultValue={localTime(link?.expires_at)}
          />
        </div>
        <Input
          name="fallback_url"
          label="Destination after the end"
          hint="Where visitors go once the link has expired or is used up."
          inputMode="url"
          defaultValue={link?.fallback_url ?? ""}
        />
      </Fold>
      <Fold title="Password and limit" icon={<KeyRound />} summary={protection}>
        <div className={pair}>
          <Input
            name="password"
            type="password"
            autoComplete="new-password"
            label={link?.has_password ? "New password" : "Password"}
            hint="Visitors give it before they are sent on."
          />
          <Input
            name="max_clicks"
            type="number"
            min={1}
            max={4_000_000_000}
            label="Most visits"
            defaultValue={link?.max_clicks ?? ""}
            hint={
              link?.max_clicks
                ? `${plural(link.visits_left ?? 0, "visit")} left.`
                : "With 1, it is a one-time link."
            }
          />
        </div>
        {link?.has_password && <Checkbox name="remove_password" label="Remove the password" />}
      </Fold>
      <Fold
        title="Rules and splits"
        icon={<Split />}
        summary={link?.rules.length ? plural(link.rules.length, "rule") : ""}
      >
        <RulesEditor rules={link?.rules ?? []} original={url} />
      </Fold>
      <Fold title="Social preview" icon={<Image />} summary={link?.preview?.title}>
        <p className="text-muted">
          What chat apps and social sites show, in place of what the destination says of itself.
        </p>
        <div className={pair}>
          <Input
            name="preview.title"
            label="Preview title"
            dir="auto"
            defaultValue={link?.preview?.title ?? ""}
          />
          <Input
            name="preview.image_url"
            label="Image URL"
            inputMode="url"
            defaultValue={link?.preview?.image_url ?? ""}
          />
        </div>
        <Input
          name="preview.description"
          label="Description"
          dir="auto"
          defaultValue={link?.preview?.description ?? ""}
        />
      </Fold>
      <Fold
        title={link ? "Verification" : "Verification and title"}
        icon={<ScanSearch />}
        summary={link?.verify && "On"}
      >
        <p className="text-muted">
          Brevi then visits the destination, which uses up one that is good for one visit only.
        </p>
        <Checkbox
          name="verify"
          label="Verify destinations"
          hint="One that does not answer is refused, now and in later edits."
          defaultChecked={link?.verify}
        />
        {!link && (
          <Checkbox
            name="fetch_title"
            label="Fetch the title"
            hint="If you give none, the page's own comes a moment later."
          />
        )}
      </Fold>
      <Fold title="More" icon={<Settings2 />}>
        <Checkbox
          name="forward_query"
          label="Forward the query"
          hint="Parameters that are added to the short link reach the destination."
          defaultChecked={link?.forward_query}
        />
        <Checkbox
          name="permanent"
          label="Permanent redirect (301)"
          hint="A browser may then skip the link, and its statistics, for 90 seconds."
          defaultChecked={link?.permanent}
        />
        <Textarea name="notes" label="Notes" rows={3} defaultValue={link?.notes ?? ""} />
      </Fold>
    </div>
  );
}
