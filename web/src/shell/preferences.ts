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

function applyTheme({ theme }: Preferences): void {
  document.documentElement.dataset.theme = theme;
}

applyTheme(usePreferences.getState());
usePreferences.subscribe(applyTheme);
