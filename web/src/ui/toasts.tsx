import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { create } from "zustand";

interface Options {
  isError?: boolean;
  action?: { label: string; run: () => unknown };
}

const useToasts = create<{ all: (Options & { id: number; text: string })[] }>(() => ({ all: [] }));
let count = 0;

function dismiss(id: number): void {
  useToasts.setState(({ all }) => ({ all: all.filter((toast) => toast.id !== id) }));
}

/** Does what the latest toast with a button offers. */
export function undo(): void {
  const last = useToasts.getState().all.findLast((toast) => toast.action);
  if (last) dismiss(last.id);
  last?.action?.run();
}

export function toast(text: string, options: Options = {}): void {
  const id = ++count;
  useToasts.setState(({ all }) => ({ all: [...all.slice(-2), { id, text, ...options }] }));
  setTimeout(() => dismiss(id), options.action || options.isError ? 12_000 : 4000);
}

export function Toasts(): ReactNode {
  const { all } = useToasts();
  const element = useRef<HTMLDivElement>(null);
  // A dialog covers whatever was shown before it.
  useEffect(() => {
    if (all.length && document.querySelector("dialog[open]")) element.current?.hidePopover();
    element.current?.showPopover();
  }, [all]);
  return (
    <div
      ref={element}
      popover="manual"
      role="status"
      className="pointer-events-none fixed inset-x-3 top-auto bottom-4 flex w-auto overflow-visible bg-transparent flex-col items-center gap-2"
    >
      {all.map(({ id, text, isError, action }) => (
        <div
          key={id}
          className={`pointer-events-auto flex max-w-lg items-center gap-3 rounded-xl py-2 pr-2 pl-4 shadow-lg ${isError ? "border border-bad bg-bad-soft text-bad" : "bg-ink text-page"}`}
        >
          <span className="wrap-anywhere">{text}</span>
          {action && (
            <button
              type="button"
              className="font-semibold underline underline-offset-2"
              onClick={() => {
                dismiss(id);
                action.run();
              }}
            >
              {action.label}
            </button>
          )}
          <button type="button" aria-label="Dismiss" className="rounded-md p-1" onClick={() => dismiss(id)}>
            <X className="size-4" />
          </button>
        </div>
      ))}
    </div>
  );
}
