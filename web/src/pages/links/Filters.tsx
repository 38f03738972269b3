import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useDomains, useTags, workspaceSettingsQuery } from "../../api/queries";
import { SearchBox, Select } from "../../ui/fields";
import { usePageState, useSearchText } from "../../ui/hooks";
import { statuses } from "./status";

export function Filters(): ReactNode {
  const [state, change] = usePageState();
  const [text, setText] = useSearchText();
  const tags = new Set([...(useTags().data ?? []).map((tag) => tag.name), ...(state.tag ? [state.tag] : [])]);
  const hosts = (useDomains().data ?? [])
    .filter((domain) => domain.status !== "pending")
    .map((domain) => domain.host);
  const isChecked = useQuery(workspaceSettingsQuery).data?.check_links;
  const picker = (name: string, label: string, any: string, options: [string, string][]): ReactNode => (
    <Select
      bare
      label={label}
      className="grow basis-32 sm:w-36 sm:grow-0 sm:basis-auto"
      value={state[name] ?? ""}
      onChange={(event) => change({ [name]: event.target.value })}
    >
      <option value="">{any}</option>
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </Select>
  );
  return (
    <search className="flex flex-wrap gap-2">
      <SearchBox
        id="search-links"
        label="Search links"
        aria-keyshortcuts="/"
        className="grow basis-full sm:basis-40"
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      {tags.size > 0 &&
        picker(
          "tag",
          "Tag",
          "Any tag",
          [...tags].map((tag) => [tag, tag]),
        )}
      {hosts.length > 1 &&
        picker(
          "domain",
          "Domain",
          "Any domain",
          hosts.map((host) => [host, host]),
        )}
      {picker(
        "status",
        "Status",
        "Any status",
        Object.entries(statuses).map(([status, { label }]) => [status, label]),
      )}
      {(isChecked || state.broken) &&
        picker("broken", "Health", "Broken or not", [
          ["true", "Broken"],
          ["false", "Not broken"],
        ])}
      {picker("sort", "Order", "Newest", [["clicks", "Most clicks"]])}
    </search>
  );
}
