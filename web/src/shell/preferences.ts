// What this browser remembers.
import { create } from "zustand";
import { persist } from "zustand/middleware";

export type Theme = "system" | "light" | "dark";

interface Preferences {
  /** The id of the workspace to act in. Without it, the user's home. */
  workspace?: string;
  theme: Theme;
}

export const usePreferences = create<Preferences>()(
  persist((): Preferences => ({ theme: "system" }), { name: "brevi" }),
);

// A tab stays in its workspace. The one that was chosen last is only where a new tab starts.
const own = sessionStorage.getItem("workspace");
if (own !== null) usePreferences.setState({ workspace: own || undefined });

function apply({ theme, workspace = "" }: Preferences): void {
  document.documentElement.dataset.theme = theme;
  sessionStorage.setItem("workspace", workspace);
}

apply(usePreferences.getState());
usePreferences.subscribe(apply);
