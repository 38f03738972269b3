// Cloudflare's widget, which takes the place of the proof of work where the instance has a key for it.
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, type Ref, useEffect, useImperativeHandle, useRef, useState } from "react";
import { Note } from "../../../ui/states";
import { NOT_PASSED, type Solver } from "./solver";

interface Api {
  render(container: HTMLElement, options: Record<string, unknown>): string;
  reset(widget: string): void;
  remove(widget: string): void;
}

declare const turnstile: Api;

const SCRIPT = "https://challenges.cloudflare.com/turnstile/v0/api.js?render=explicit";
const FAILED =
  "The check against spam is not working. Allow challenges.cloudflare.com, and load this page again.";
/** The widget's least width, unless it is compact. */
const WIDE_PIXELS = 300;

function load(): Promise<true> {
  return new Promise((resolve, reject) => {
    const handlers = { onload: () => resolve(true), onerror: () => reject(new Error(FAILED)) };
    document.head.append(Object.assign(document.createElement("script"), { src: SCRIPT, ...handlers }));
  });
}

export function Turnstile({ ref, siteKey }: { ref: Ref<Solver>; siteKey: string }): ReactNode {
  const script = useQuery({ queryKey: ["turnstile"], queryFn: load, staleTime: "static", gcTime: Infinity });
  const container = useRef<HTMLDivElement>(null);
  const widget = useRef("");
  // A submit waits for the outcome, which has no token if the widget has failed.
  const [waiter, setWaiter] = useState<{ resolve: (token?: string) => void }>();
  const [outcome, setOutcome] = useState<{ token?: string }>();
  useEffect(() => {
    if (!script.data || !container.current) return;
    const id = turnstile.render(container.current, {
      sitekey: siteKey,
      action: "shorten",
      size: container.current.offsetWidth < WIDE_PIXELS ? "compact" : "flexible",
      callback: (token: string) => setOutcome({ token }),
      "expired-callback": () => setOutcome(undefined),
      "error-callback": () => setOutcome({}),
    });
    widget.current = id;
    return () => turnstile.remove(id);
  }, [script.data, siteKey]);
  useEffect(() => {
    if (outcome || script.error) waiter?.resolve(outcome?.token);
  }, [outcome, script.error, waiter]);
  useImperativeHandle(ref, () => ({
    async spend(send) {
      const solution = await new Promise<string | undefined>((resolve) => setWaiter({ resolve }));
      setWaiter(undefined);
      try {
        if (!solution) throw new Error(NOT_PASSED);
        return await send(solution);
      } finally {
        setOutcome(undefined);
        if (widget.current) turnstile.reset(widget.current);
      }
    },
  }));
  if (script.error) return <Note tone="bad">{FAILED}</Note>;
  return (
    <div>
      <div ref={container} />
      <p role="status" className="mt-1.5 text-muted text-xs empty:hidden">
        {waiter && !outcome && "Waiting for the check against spam."}
      </p>
    </div>
  );
}
