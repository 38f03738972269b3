// Moves between sessions and workspaces. Each starts the dashboard afresh, so nothing of the last one shows.
import { api } from "../api/client";
import { usePreferences } from "./preferences";

/** `page` is relative to the dashboard. Anything that leads out of it opens the links. */
export function enter(workspace: string | undefined, page = ""): void {
  usePreferences.setState({ workspace });
  const url = URL.parse(page, document.baseURI) ?? new URL(document.baseURI);
  const isSamePage = url.pathname === location.pathname && url.search === location.search;
  location.assign(url.href.startsWith(document.baseURI) ? url : document.baseURI);
  if (isSamePage && url.hash) location.reload();
}

/** Single sign-on comes back to the links, so the page that was wanted waits here. */
export function keepForLater(page = ""): void {
  sessionStorage.setItem("next", page);
}

export function openKeptPage(): void {
  const page = sessionStorage.getItem("next");
  sessionStorage.removeItem("next");
  if (page) enter(undefined, page);
}

export async function logOut(): Promise<void> {
  await api.POST("/api/v1/auth/logout");
  enter(undefined, "login");
}

/** The page that is open, in the form that `enter` takes. */
export function currentPage(): string {
  return location.href.slice(document.baseURI.length);
}
