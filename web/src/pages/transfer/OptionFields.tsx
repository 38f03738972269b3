import type { ReactNode } from "react";
import { useDomains } from "../../api/queries";
import { Checkbox, Select } from "../../ui/fields";
import type { Options } from "./jobs";
import { type Flag, optionLabels } from "./wording";

const encodings = {
  "windows-1252": "Western European",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1255": "Hebrew",
  "windows-1256": "Arabic",
  "windows-1257": "Baltic",
  "windows-1258": "Vietnamese",
  "windows-874": "Thai",
  macintosh: "Mac Roman",
  shift_jis: "Japanese",
  "euc-kr": "Korean",
  gb18030: "Simplified Chinese",
  big5: "Traditional Chinese",
  "utf-16le": "Unicode",
};

function named(flag: Flag): { label: string; hint: ReactNode } {
  return { label: optionLabels[flag], hint: <code>{flag}</code> };
}

export function OptionFields({
  options,
  onChange,
}: {
  options: Options;
  onChange: (changes: Options) => void;
}): ReactNode {
  const domains = useDomains().data?.filter((domain) => domain.status === "active");
  return (
    <fieldset className="grid min-w-0 gap-3 sm:grid-cols-2 lg:grid-cols-4">
      <legend className="mb-2 font-semibold">Options</legend>
      <Select
        {...named("--into")}
        value={options.into ?? ""}
        onChange={({ target }) => onChange({ into: target.value })}
      >
        <option value="">No, keep each link's own</option>
        {domains?.map(({ host }) => (
          <option key={host}>{host}</option>
        ))}
      </Select>
      <Select
        {...named("--encoding")}
        value={options.encoding ?? ""}
        // The columns are chosen by their names, which another encoding may spell differently.
        onChange={({ target }) => onChange({ encoding: target.value, columns: undefined })}
      >
        <option value="">UTF-8, or as the file is marked</option>
        {Object.entries(encodings).map(([encoding, script]) => (
          <option key={encoding} value={encoding}>
            {script} ({encoding})
          </option>
        ))}
      </Select>
      <Select
        {...named("--date-order")}
        value={options.date_order ?? ""}
        onChange={({ target }) => onChange({ date_order: target.value as Options["date_order"] })}
      >
        <option value="">Not given</option>
        <option value="dmy">Day first, 31/12/2026 (dmy)</option>
        <option value="mdy">Month first, 12/31/2026 (mdy)</option>
      </Select>
      <Checkbox
        {...named("--update")}
        className="sm:pt-8.5"
        checked={options.update ?? false}
        onChange={({ target }) => onChange({ update: target.checked })}
      />
    </fieldset>
  );
}
