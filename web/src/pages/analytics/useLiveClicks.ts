// The latest clicks, kept up to date for as long as the page is looked at.
import { useEffect, useEffectEvent, useState, useSyncExternalStore } from "react";
import { ApiError, api, call, root, type Schemas } from "../../api/client";
import type { Filters } from "./dimensions";
import { openStream } from "./stream";

type Click = Schemas["Click"];

export interface Feed {
  /** Newest first. Undefined until the first have been read. */
  clicks?: { key: number; click: Click }[];
  isConnected: boolean;
  error?: Error;
}

const KEPT = 8;
/** More than are kept, since bots may be among them. */
const FIRST_READ = 50;
const LONGEST_WAIT = 30_000;
/** A click this young may have been stored after the figures were read. */
const FRESH = 10_000;

let count = 0;

function keyed(clicks: Click[]): NonNullable<Feed["clicks"]> {
  return clicks.slice(0, KEPT).map((click) => ({ key: ++count, click }));
}

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

/** `onActivity` is called when figures that were read earlier may no longer hold. */
export function useLiveClicks(
  filters: Filters,
  hasBots: boolean,
  isPaused: boolean,
  onActivity: () => void,
): Feed {
  // A browser allows a host only six connections on HTTP/1.1, which hidden tabs must not hold.
  const isVisible = useSyncExternalStore(onVisibilityChange, () => !document.hidden);
  const [feed, setFeed] = useState<Feed>({ isConnected: false });
  const announce = useEffectEvent(onActivity);
  const query = new URLSearchParams(filters).toString();

  useEffect(() => {
    if (!isVisible) return;
    let attempt = new AbortController();
    let timer: number | undefined;
    let failures = 0;
    const isShown = (click: Click): boolean => hasBots || !click.bot;

    async function follow(signal: AbortSignal): Promise<void> {
      // The stream opens first, so that no click falls between it and the list. One may then be in both.
      const stream = isPaused ? undefined : await openStream(`${root}/api/v1/clicks/live?${query}`, signal);
      const params = { query: { ...Object.fromEntries(new URLSearchParams(query)), limit: FIRST_READ } };
      const { items } = await call(api.GET("/api/v1/clicks", { params, signal }));
      setFeed({ clicks: keyed(items.filter(isShown)), isConnected: Boolean(stream) });
      if (!stream) return;
      if (failures > 0 || Date.now() - Date.parse(items[0]?.time ?? "") < FRESH) announce();
      failures = 0;
      const listed = new Set(items.map((click) => JSON.stringify(click)));
      for await (const events of stream) {
        if (!events.length) continue;
        const clicks = events
          .filter(({ name }) => name === "click")
          .map(({ data }): Click => JSON.parse(data));
        const added = keyed(
          clicks.filter((click) => isShown(click) && !listed.delete(JSON.stringify(click))).reverse(),
        );
        setFeed((feed) => ({ ...feed, clicks: [...added, ...(feed.clicks ?? [])].slice(0, KEPT) }));
        announce();
      }
      throw new ApiError(0);
    }

    function connect(): void {
      attempt = new AbortController();
      const { signal } = attempt;
      follow(signal).catch((error: Error) => {
        if (signal.aborted) return;
        attempt.abort();
        setFeed(({ clicks }) => ({ clicks, isConnected: false, error }));
        timer = window.setTimeout(connect, Math.min(1000 * 2 ** failures++, LONGEST_WAIT));
      });
    }

    connect();
    return () => {
      attempt.abort();
      clearTimeout(timer);
      setFeed(({ clicks }) => ({ clicks, isConnected: false }));
    };
  }, [query, hasBots, isPaused, isVisible]);
  return feed;
}
