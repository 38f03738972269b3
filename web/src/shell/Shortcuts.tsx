import { useRouter } from "@tanstack/react-router";
import { type ReactNode, useEffect } from "react";
import { create } from "zustand";
import { Dialog } from "../ui/Dialog";
import { undo } from "../ui/toasts";

export const useShortcutHelp = create<{ isOpen: boolean }>(() => ({ isOpen: false }));

/** The id of the field that each key goes to, on the links page. */
const fields: Record<string, string | undefined> = { n: "new-link", "/": "search-links" };

export function Shortcuts(): ReactNode {
  const router = useRouter();
  const { isOpen } = useShortcutHelp();
  useEffect(() => {
    async function onKey(event: KeyboardEvent): Promise<void> {
      const isTyping = (event.target as Element).closest(
        "input:not([type=checkbox]), textarea, select, dialog",
      );
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key === "?") useShortcutHelp.setState({ isOpen: true });
      if (event.key === "u") undo();
      const id = fields[event.key];
      if (!id) return;
      event.preventDefault();
      if (!document.getElementById(id))
        await router.navigate({ to: "/" }).then(() => new Promise(requestAnimationFrame));
      document.getElementById(id)?.focus();
    }
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, [router]);
  if (!isOpen) return null;
  return (
    <Dialog title="Keyboard shortcuts" onClose={() => useShortcutHelp.setState({ isOpen: false })}>
      <dl className="grid grid-cols-[auto_1fr] items-center gap-3">
        {[
          ["N", "New link"],
          ["/", "Search links"],
          ["U", "Undo, while that is offered"],
          ["Shift Enter", "Another line, to shorten several URLs"],
          ["?", "This list"],
        ].map(([key, action]) => (
          <div key={key} className="contents">
            <dt>
              <kbd className="rounded-md border border-edge px-1.5 py-0.5 font-sans text-xs">{key}</kbd>
            </dt>
            <dd>{action}</dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
