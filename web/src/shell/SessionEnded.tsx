import type { ReactNode } from "react";
import { api, call } from "../api/client";
import { LoginForm } from "../pages/signin/login";
import { Dialog } from "../ui/Dialog";
import { currentPage, enter } from "./session";

/** Lets the same user go on with what they were typing. Anyone else starts afresh. */
export function SessionEnded({ userId }: { userId: string }): ReactNode {
  async function onDone(): Promise<void> {
    const me = await call(api.GET("/api/v1/me")).catch(() => undefined);
    if (me?.user.id !== userId) enter(undefined);
  }
  return (
    <Dialog title="Your session has ended" onClose={() => enter(undefined, "login")}>
      <div className="flex flex-col gap-4">
        <LoginForm next={currentPage()} onDone={onDone} />
      </div>
    </Dialog>
  );
}
