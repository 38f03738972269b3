// A choice among more things than a menu can hold.
import { Check, ChevronDown } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { SearchBox } from "../../ui/fields";

/** The arrows move through the choices, and Enter in the search box takes the first. */
function moveOrChoose(event: KeyboardEvent<HTMLElement>): void {
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, li button")];
  const position = stops.indexOf(event.target as HTMLElement);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops[position + step]?.focus();
  else if (event.key === "Enter" && position === 0 && !event.nativeEvent.isComposing) stops[1]?.click();
  else return;
  event.preventDefault();
}

interface SearchDialogProps {
  title: string;
  searchLabel: string;
  onClose: () => void;
  children: (text: string) => ReactNode;
}

export function SearchDialog({ title, searchLabel, onClose, children }: SearchDialogProps): ReactNode {
  const [text, setText] = useState("");
  return (
    <Dialog title={title} onClose={onClose}>
      <search onKeyDown={moveOrChoose}>
        <SearchBox label={searchLabel} value={text} onChange={({ target }) => setText(target.value)} />
        <div className="-mx-1 mt-3 h-[min(24rem,55vh)] overflow-y-auto px-1">{children(text.trim())}</div>
      </search>
    </Dialog>
  );
}

export function matches(name: string, text: string): boolean {
  return name.toLowerCase().includes(text.toLowerCase());
}

interface PickerProps {
  title: string;
  searchLabel: string;
  icon: ReactNode;
  /** The name of what is chosen now. */
  chosen: string;
  children: (text: string, close: () => void) => ReactNode;
}

export function Picker({ title, searchLabel, icon, chosen, children }: PickerProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <Button
        aria-label={`${title}: ${chosen}`}
        aria-haspopup="dialog"
        icon={icon}
        className="max-w-full [&_svg]:text-muted"
        onClick={() => setOpen(true)}
      >
        <span className="truncate">{chosen}</span>
        <ChevronDown />
      </Button>
      {isOpen && (
        <SearchDialog title={title} searchLabel={searchLabel} onClose={close}>
          {(text) => children(text, close)}
        </SearchDialog>
      )}
    </>
  );
}

interface ChoiceProps {
  name: string;
  detail?: string | null;
  isChosen: boolean;
  onChoose: () => void;
}

export function Choice({ name, detail, isChosen, onChoose }: ChoiceProps): ReactNode {
  return (
    <li>
      <button
        type="button"
        aria-current={isChosen}
        className="flex w-full items-center gap-3 rounded-lg px-2.5 py-2 text-left -outline-offset-2 hover:bg-sunken"
        onClick={onChoose}
      >
        <span className="grid min-w-0 flex-1 grid-cols-1 justify-items-start">
          <span dir="auto" className="max-w-full truncate">
            {name}
          </span>
          {detail && (
            <span dir="auto" className="max-w-full truncate text-muted text-xs">
              {detail}
            </span>
          )}
        </span>
        {isChosen && <Check className="size-4 shrink-0 text-accent" />}
      </button>
    </li>
  );
}
