import { ArrowRight, ChevronDown } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { dateTime, When } from "../../ui/format";
import { Rows } from "../../ui/layout";
import { type Change, changesOf } from "./changes";
import { actorOf, deedOf, valuesOf } from "./wording";

type Entry = Schemas["AuditEntry"];

export function AuditRows({
  entries,
  action,
}: {
  entries: Schemas["AuditEntry"][];
  action?: (entry: Schemas["AuditEntry"]) => ReactNode;
}): ReactNode {
  return (
    <Rows>
      {entries.map((entry) => (
        <AuditRow key={entry.id} entry={entry}>
          {action?.(entry)}
        </AuditRow>
      ))}
    </Rows>
  );
}

/** These are of use only in tracing something, so they stay folded. */
function isBookkeeping({ name }: Change): boolean {
  return /^(id|.*_id|session|invited_by|created_at|last_used_at|reuse)$/.test(name);
}

function AuditRow({ entry, children }: { entry: Entry; children: ReactNode }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const deed = deedOf(entry);
  const isEdit = Boolean(entry.old && entry.new);
  const changes = changesOf(entry).filter(
    (change) =>
      isEdit || (!deed.some(({ names }) => names === change.name) && (isOpen || !isBookkeeping(change))),
  );
  const version = entry.link_id && valuesOf(entry.new).version;
  const facts = Object.entries({
    Time: dateTime(entry.time),
    Event: entry.kind,
    Address: entry.address,
    Agent: entry.agent,
    "API key": entry.key_id,
    "Request ID": entry.request_id,
  }).filter(([, value]) => isOpen && value);
  return (
    <li className="px-4 py-3">
      <div className="flex items-start gap-2">
        <div className="min-w-0 flex-1">
          <p className="wrap-anywhere">
            <bdi className="font-semibold">{actorOf(entry)}</bdi>{" "}
            {deed.map(({ text, names }) =>
              names ? (
                <bdi key={names} className="font-semibold">
                  {text}
                </bdi>
              ) : (
                text
              ),
            )}
          </p>
          <p className="mt-0.5 text-muted text-xs">
            <When time={entry.time} />
            {typeof version === "number" && ` · version ${version}`}
            {entry.key_id && " · by API key"}
          </p>
        </div>
        <div className="-mr-2 flex shrink-0 items-center gap-1">
          <Button
            variant="quiet"
            aria-label="Details"
            aria-expanded={isOpen}
            icon={<ChevronDown className={isOpen ? "rotate-180" : ""} />}
            onClick={() => setOpen(!isOpen)}
          />
          {children}
        </div>
      </div>
      {changes.length > 0 && (
        <dl className={`mt-2 ${pairs}`}>
          {changes.map((change) => (
            <Pair key={change.name} name={change.label}>
              {isEdit ? (
                <Difference change={change} />
              ) : (
                <Value text={change.after || change.before} isWhole={isOpen} />
              )}
            </Pair>
          ))}
        </dl>
      )}
      {isOpen && (
        <dl className={`mt-2 border-t border-dashed pt-2 ${pairs}`}>
          {facts.map(([name, value]) => (
            <Pair key={name} name={name}>
              <bdi>{value}</bdi>
            </Pair>
          ))}
        </dl>
      )}
    </li>
  );
}

const pairs =
  "grid grid-cols-[5.5rem_minmax(0,1fr)] items-baseline gap-x-3 gap-y-1 text-xs sm:grid-cols-[7rem_minmax(0,1fr)]";

function Pair({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <>
      <dt className="wrap-anywhere text-muted">{name}</dt>
      <dd className="wrap-anywhere whitespace-pre-line">{children}</dd>
    </>
  );
}

function Value({ text, isWhole }: { text: string; isWhole: boolean }): ReactNode {
  return (
    <span className={isWhole ? "" : "line-clamp-2"}>
      <bdi>{text}</bdi>
    </span>
  );
}

function Difference({ change: { before, after } }: { change: Change }): ReactNode {
  const none = <span className="text-muted">none</span>;
  return (
    <span className="flex flex-wrap items-center gap-1">
      {before ? (
        <del dir="auto" className="rounded-md bg-bad-soft px-1.5 py-0.5 text-bad no-underline">
          {before}
        </del>
      ) : (
        none
      )}
      <ArrowRight role="img" aria-label="became" className="size-3 shrink-0 text-muted" />
      {after ? (
        <ins dir="auto" className="rounded-md bg-good-soft px-1.5 py-0.5 text-good no-underline">
          {after}
        </ins>
      ) : (
        none
      )}
    </span>
  );
}
