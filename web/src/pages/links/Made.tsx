// What came of shortening.
import { CircleCheck, QrCode } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Schemas } from "../../api/client";
import { sentence, useAction } from "../../api/queries";
import { Button, CopyButton } from "../../ui/Button";
import { plural, readable } from "../../ui/format";
import { Note } from "../../ui/states";
import { QrDialog } from "./QrDialog";

const MAX_REFUSALS = 10;

export interface Outcome {
  links: Schemas["Link"][];
  refusals: { index: number; url: string; message: string }[];
  /** The request, if an existing link was returned for it. */
  reused?: Schemas["NewLink"];
  isCopied: boolean;
}

export function Made({
  outcome,
  onAnother,
}: {
  outcome: Outcome;
  onAnother: (request: Schemas["NewLink"]) => Promise<unknown>;
}): ReactNode {
  const { links, refusals, reused, isCopied } = outcome;
  const only = links.length === 1 ? links[0] : undefined;
  const [showsCode, setShowsCode] = useState(false);
  const another = useAction(onAnother);
  return (
    <div className="flex flex-col gap-3 border-t bg-page px-3 py-3 sm:px-4">
      {links.length > 0 && (
        <div className="flex flex-wrap items-center gap-2">
          <div className="flex min-w-0 grow basis-60 items-center gap-3">
            <CircleCheck className="size-5 shrink-0 text-good" />
            <div className="min-w-0">
              <p className="wrap-anywhere select-all font-semibold text-base">
                {only ? readable(only.short_url) : plural(links.length, "short link")}
              </p>
              <p className="text-muted text-xs">
                {reused && "This URL already had a short link, so here it is again. "}
                {isCopied ? `Copied to the clipboard${only ? "" : ", one a line"}.` : "Ready to copy."}
              </p>
            </div>
          </div>
          {reused && <Button onClick={() => another.mutate(reused)}>Make another</Button>}
          {only && (
            <Button icon={<QrCode />} onClick={() => setShowsCode(true)}>
              QR code
            </Button>
          )}
          <CopyButton variant="secondary" label="Copy" text={links.map((link) => link.short_url).join("\n")}>
            Copy
          </CopyButton>
        </div>
      )}
      {refusals.length > 0 && (
        <Note tone="bad">
          <p className="font-medium">
            {plural(refusals.length, "URL")} could not be shortened, and stayed in the box.
          </p>
          <ul className="mt-1 text-xs">
            {refusals.slice(0, MAX_REFUSALS).map(({ index, url, message }) => (
              <li key={index}>
                <bdi>{url.slice(0, 60)}</bdi>: {sentence(message)}
              </li>
            ))}
          </ul>
        </Note>
      )}
      {only && showsCode && <QrDialog link={only} onClose={() => setShowsCode(false)} />}
    </div>
  );
}
