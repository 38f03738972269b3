// What screening holds against a link, in words.
import type { ReactNode } from "react";
import type { Schemas } from "../../api/client";
import { Note } from "../../ui/states";

type Flag = Schemas["Flag"];

export const levels = {
  warned: { label: "Warned", tone: "warn", effect: "Visitors see a warning first." },
  blocked: { label: "Blocked", tone: "bad", effect: "Visitors cannot get through." },
} as const;

const reasons: Record<Flag["source"], ReactNode> = {
  admin: "An admin decided so.",
  list: "It matches an entry of the admins' list.",
  feed: "A threat feed lists it as suspected phishing or malware.",
  virustotal: "Scanners at VirusTotal suspect it of being harmful.",
  // Google's terms ask for the hedge and the credit, and forbid the credit for anyone else's finding.
  safe_browsing: (
    <>
      It is suspected of being deceptive or harmful.{" "}
      <a
        href="https://developers.google.com/safe-browsing/v4/advisory"
        target="_blank"
        rel="noreferrer"
        className="link"
      >
        Advisory provided by Google
      </a>
      .
    </>
  ),
};

export function FlagReason({ flag }: { flag: Flag }): ReactNode {
  return reasons[flag.source];
}

/** For a row of a list. */
export function FlagLine({ flag }: { flag: Flag | null }): ReactNode {
  return (
    flag && (
      <p className="mt-1 text-muted text-xs">
        {levels[flag.level].effect} <FlagReason flag={flag} />
      </p>
    )
  );
}

/** For the link's own page. */
export function FlagNote({ flag }: { flag: Flag }): ReactNode {
  const { tone, effect } = levels[flag.level];
  const remedies: Partial<Record<Flag["source"], string>> = {
    admin: "Editing the link does not lift this.",
    list: "Changing the destination lifts this, unless the entry is for the link's maker.",
  };
  return (
    <Note tone={tone}>
      <p>
        <b>{flag.level === "blocked" ? "This link is blocked." : "This link has a warning."}</b> {effect}{" "}
        <FlagReason flag={flag} />
      </p>
      <p>
        {remedies[flag.source] ?? "Changing the destination at fault lifts this."} If it is a mistake, ask an
        admin to clear the link.
      </p>
    </Note>
  );
}
