import { Calendar, CalendarRange, Check, ChevronDown } from "lucide-react";
import { type FormEvent, type ReactNode, useState } from "react";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Input } from "../../ui/fields";
import { usePageState } from "../../ui/hooks";
import { Menu, MenuDivider, MenuItem } from "../../ui/Menu";
import { bounds, DEFAULT_RANGE, dayOf, presets, type Range, rangeName } from "./ranges";

interface Props {
  range: Range;
  zone: string;
}

function CustomDates({ range, zone, onClose }: Props & { onClose: () => void }): ReactNode {
  const [, change] = usePageState();
  const today = dayOf(Date.now(), zone);
  const start = bounds(range === "24h" || range === "all" ? DEFAULT_RANGE : range, zone);
  const [from, setFrom] = useState(start.from);
  const [to, setTo] = useState(start.to);
  function onSubmit(event: FormEvent): void {
    event.preventDefault();
    change({ from, to, range: undefined, interval: undefined });
    onClose();
  }
  return (
    <Dialog title="Custom dates" onClose={onClose}>
      <form className="grid gap-4 sm:grid-cols-2" onSubmit={onSubmit}>
        <Input
          label="First day"
          type="date"
          required
          min="1970-01-01"
          max={today}
          value={from}
          onChange={({ target }) => setFrom(target.value)}
        />
        <Input
          label="Last day"
          type="date"
          required
          min={from}
          max={today}
          value={to}
          onChange={({ target }) => setTo(target.value)}
        />
        <div className="col-span-full flex justify-end gap-2">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary">
            Apply
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

export function RangePicker({ range, zone }: Props): ReactNode {
  const [, change] = usePageState();
  const [isCustom, setCustom] = useState(false);
  const name = rangeName(range);
  return (
    <>
      <Menu
        label={`Range: ${name}`}
        variant="secondary"
        align="start"
        trigger={
          <>
            <Calendar className="text-muted" />
            <span className="truncate">{name}</span>
            <ChevronDown className="text-muted" />
          </>
        }
      >
        {Object.entries(presets).map(([preset, label]) => (
          <MenuItem
            key={preset}
            icon={<Check className={preset === range ? "" : "invisible"} />}
            onSelect={() =>
              change({
                range: preset === DEFAULT_RANGE ? undefined : preset,
                from: undefined,
                to: undefined,
                interval: undefined,
              })
            }
          >
            {label}
          </MenuItem>
        ))}
        <MenuDivider />
        <MenuItem
          icon={typeof range === "string" ? <CalendarRange /> : <Check />}
          onSelect={() => setCustom(true)}
        >
          Custom dates…
        </MenuItem>
      </Menu>
      {isCustom && <CustomDates range={range} zone={zone} onClose={() => setCustom(false)} />}
    </>
  );
}
