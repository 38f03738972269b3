import { type ReactNode, useRef } from "react";
import { Checkbox } from "../../ui/fields";
import { usePageState } from "../../ui/hooks";
import { Chips } from "./Chips";
import { RangePicker } from "./RangePicker";
import type { View } from "./view";
import { ZonePicker } from "./ZonePicker";

/** `children` come before the other controls. */
export function Toolbar({ view, children }: { view: View; children?: ReactNode }): ReactNode {
  const [, change] = usePageState();
  const element = useRef<HTMLDivElement>(null);
  return (
    <div ref={element} tabIndex={-1} className="flex flex-col gap-3 outline-none">
      <div className="flex flex-wrap items-center gap-2">
        {children}
        <RangePicker range={view.range} zone={view.zone} />
        <ZonePicker zone={view.zone} />
        <Checkbox
          label="Include bots"
          className="px-1 py-2 sm:ml-auto"
          checked={view.hasBots}
          onChange={({ target }) => change({ bots: target.checked ? "true" : undefined })}
        />
      </div>
      <Chips
        filters={view.filters}
        onRemove={(filters) => {
          change(Object.fromEntries(filters.map((filter) => [filter, undefined])));
          // The button that has the focus is about to go.
          element.current?.focus();
        }}
      />
    </div>
  );
}
