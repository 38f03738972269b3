// Settings that have to be right before anyone prints a link.
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, call } from "../api/client";
import { sentence, useDomains, useMe } from "../api/queries";
import { Note } from "../ui/states";

export function isLocal(host: string): boolean {
  return /^(localhost|127\.[\d.]+|\[::1\])(:\d+)?$/.test(host);
}

export function Banners(): ReactNode {
  const isAdmin = useMe().can("instance:admin");
  const main = useDomains().data?.find((domain) => !domain.workspace_id);
  const warnings = useQuery({
    queryKey: ["warnings"],
    queryFn: () => call(api.GET("/api/v1/warnings")),
    enabled: isAdmin,
    staleTime: 30_000,
  });
  return (
    <>
      {main && isLocal(main.host) && (
        <Note tone="warn">
          Short links start with <b>{main.host}</b>, so they work on this machine only. Before you share one
          or print a QR code, {isAdmin ? "set" : "ask an admin to set"} <code>BREVI_BASE_URL</code> to the
          public address and restart.
        </Note>
      )}
      {warnings.data?.items.map(({ code, message }) => (
        <Note key={code} tone="warn">
          {sentence(message)}
        </Note>
      ))}
    </>
  );
}
