import { useLocation, useNavigate, useSearch } from "@tanstack/react-router";
import { useCallback, useEffect, useState } from "react";
import type { Search } from "../router";

/** The page's state in the address, and a way to change some of it. An empty value leaves the address. */
export function usePageState(): [Search, (changes: Search, options?: { replace?: boolean }) => void] {
  const navigate = useNavigate();
  const change = useCallback(
    (changes: Search, options?: { replace?: boolean }) =>
      void navigate({
        to: ".",
        search: (search) => ({ ...search, ...changes }),
        hash: true,
        resetScroll: false,
        ...options,
      }),
    [navigate],
  );
  return [useSearch({ from: "__root__" }), change];
}

/** `value`, once it has stayed the same for a moment. */
export function useSettled<T>(value: T, milliseconds = 150): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}

/** Text that is typed at once and reaches the address, as `q`, a moment later. */
export function useSearchText(): [string, (text: string) => void] {
  const [{ q = "" }, change] = usePageState();
  const [draft, setDraft] = useState<string>();
  useEffect(() => {
    if (draft === undefined) return;
    if (draft === q) return setDraft(undefined);
    const timer = setTimeout(() => change({ q: draft }, { replace: true }), 80);
    return () => clearTimeout(timer);
  }, [draft, q, change]);
  return [draft ?? q, setDraft];
}

/** The token of a link that Brevi made. It is in the fragment, which reaches no server's log. */
export function useLinkToken(): string {
  return new URLSearchParams(useLocation().hash).get("token") ?? "";
}
