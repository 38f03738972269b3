import { Ellipsis } from "lucide-react";
import { type KeyboardEvent, type ReactNode, type ToggleEvent, useId, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { buttonClass, type Variant } from "./Button";

interface Props {
  label: string;
  /** Three dots by default. */
  trigger?: ReactNode;
  variant?: Variant;
  align?: "start" | "end";
  children: ReactNode;
}

const GAP = 4;

export function Menu({
  label,
  trigger = <Ellipsis />,
  variant = "quiet",
  align = "end",
  children,
}: Props): ReactNode {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const [isOpen, setOpen] = useState(false);
  function onToggle({ currentTarget: menu, newState }: ToggleEvent<HTMLDivElement>): void {
    const anchor = button.current?.getBoundingClientRect();
    if (newState !== "open" || !anchor) return;
    const left = align === "start" ? anchor.left : anchor.right - menu.offsetWidth;
    const fitsBelow = anchor.bottom + GAP + menu.offsetHeight < innerHeight;
    menu.style.left = `${Math.max(GAP, Math.min(left, innerWidth - menu.offsetWidth - GAP))}px`;
    menu.style.top = `${scrollY + (fitsBelow ? anchor.bottom + GAP : Math.max(GAP, anchor.top - GAP - menu.offsetHeight))}px`;
    menu.querySelector("button")?.focus();
  }
  function onKeyDown(event: KeyboardEvent<HTMLDivElement>): void {
    const items = [...event.currentTarget.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Tab") event.currentTarget.hidePopover();
    if (!step) return;
    event.preventDefault();
    items.at((items.indexOf(event.target as HTMLButtonElement) + step) % items.length)?.focus();
  }
  return (
    <>
      <button
        ref={button}
        type="button"
        popoverTarget={id}
        aria-label={label}
        aria-haspopup="menu"
        className={`${buttonClass(variant)} min-w-0 shrink!`}
      >
        {trigger}
      </button>
      <div
        id={id}
        popover="auto"
        role="menu"
        aria-label={label}
        onBeforeToggle={(event) => flushSync(() => setOpen(event.newState === "open"))}
        onToggle={onToggle}
        onKeyDown={onKeyDown}
        className="card absolute max-h-[70vh] w-max min-w-44 max-w-[min(20rem,95vw)] p-1 text-ink shadow-lg"
      >
        {isOpen && children}
      </div>
    </>
  );
}

export function MenuItem({
  icon,
  danger,
  onSelect,
  children,
}: {
  icon?: ReactNode;
  danger?: boolean;
  onSelect: () => unknown;
  children: ReactNode;
}): ReactNode {
  return (
    <button
      type="button"
      role="menuitem"
      tabIndex={-1}
      className={`flex w-full items-center gap-2.5 rounded-lg px-2.5 py-2 text-left -outline-offset-2 hover:bg-sunken focus-visible:bg-sunken [&_svg]:size-4 [&_svg]:shrink-0 ${danger ? "text-bad" : "[&_svg]:text-muted"}`}
      onClick={(event) => {
        event.currentTarget.closest<HTMLElement>("[popover]")?.hidePopover();
        onSelect();
      }}
    >
      {icon}
      <span className="truncate">{children}</span>
    </button>
  );
}

export function MenuDivider(): ReactNode {
  return <hr className="my-1" />;
}
