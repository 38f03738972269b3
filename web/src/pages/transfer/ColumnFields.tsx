import type { ReactNode } from "react";
import type { Schemas } from "../../api/client";
import { Select } from "../../ui/fields";
import type { Options } from "./jobs";
import { fieldLabels } from "./wording";

type Field = Schemas["ImportField"];

interface Props {
  columns: Schemas["ImportColumn"][];
  chosen: Options["columns"];
  onChange: (chosen: Options["columns"]) => void;
}

export function ColumnFields({ columns, chosen = new Map(), onChange }: Props): ReactNode {
  // The server knows a column by its name, so those that share one share a choice.
  const found = new Map(columns.map(({ name, field }) => [name, field]));
  function choose(name: string, field: Field | null): void {
    // A field has one column, so the one that had it is left out.
    const others = [...chosen].map(([other, its]) => [other, its === field ? null : its] as const);
    onChange(new Map(others).set(name, field));
  }
  if (!found.size) return null;
  return (
    <fieldset className="grid min-w-0 gap-3 sm:grid-cols-2 lg:grid-cols-4 [&_label]:truncate">
      <legend className="mb-2 font-semibold">What each column holds</legend>
      {[...found].map(([name, field]) => (
        <Select
          key={name}
          label={name}
          value={(chosen.has(name) ? chosen.get(name) : field) ?? ""}
          onChange={({ target }) => choose(name, (target.value as Field) || null)}
        >
          <option value="">Leave out</option>
          {Object.entries(fieldLabels).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </Select>
      ))}
    </fieldset>
  );
}
