// What an import did, or what a dry run found that it would do.
import { type ReactNode, useState } from "react";
import type { Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { number, plural, readable } from "../../ui/format";
import { Row, Rows } from "../../ui/layout";
import { Note } from "../../ui/states";
import type { Job } from "./jobs";
import { explain } from "./wording";

type Report = Schemas["ImportReport"];

const FIRST_PROBLEMS = 10;

export function ImportReport({ job }: { job: Job }): ReactNode {
  const { report, dry_run: isDry, error } = job;
  const hasRows = report.added + report.updated + report.unchanged + report.differing + report.refused > 0;
  return (
    <section aria-label={isDry ? "Preview" : "Report"} className="@container flex flex-col gap-4">
      <Verdict job={job} />
      {(hasRows || !error) && <Counts report={report} isDry={isDry} />}
      {report.domains.length > 0 && (
        <Part title={isDry ? "Domains that would be added" : "Domains that were added"}>
          <p className="wrap-anywhere px-4 py-3">{report.domains.join(", ")}</p>
        </Part>
      )}
      {report.problem_count > 0 && <Problems report={report} />}
      {isDry && report.sample.length > 0 && <Sample links={report.sample} />}
    </section>
  );
}

function Verdict({ job: { report, dry_run: isDry, error } }: { job: Job }): ReactNode {
  if (error)
    return (
      <Note tone="bad">
        {explain(error)}
        {!isDry && " What was stored by then stays, and the same file takes up from there."}
      </Note>
    );
  if (isDry) return <Note tone="accent">This is {report.source}. Nothing has been stored yet.</Note>;
  return (
    <Note tone={report.problem_count ? "warn" : "good"}>
      The import is done, with{" "}
      {report.problem_count ? plural(report.problem_count, "problem") : "no problems"}.
    </Note>
  );
}

function Counts({ report, isDry }: { report: Report; isDry: boolean }): ReactNode {
  const counts = {
    [isDry ? "To add" : "Added"]: report.added,
    [isDry ? "To update" : "Updated"]: report.updated,
    "Here already": report.unchanged,
    "Different here": report.differing,
    Refused: report.refused,
    [isDry ? "Clicks in the file" : "Clicks added"]: isDry ? report.clicks : (report.clicks_added ?? 0),
  };
  return (
    <dl className="grid @3xl:grid-cols-6 @sm:grid-cols-3 grid-cols-2 gap-2">
      {Object.entries(counts).map(([name, count]) => (
        <div key={name} className="rounded-lg border px-3 py-2">
          <dt className="text-muted text-xs">{name}</dt>
          <dd className={`font-semibold text-xl ${count ? "" : "text-muted"}`}>{number(count)}</dd>
        </div>
      ))}
    </dl>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div>
      <h3 className="mb-2 font-semibold">{title}</h3>
      <div className="divide-y rounded-lg border">{children}</div>
    </div>
  );
}

function Problems({ report: { problems, problem_count } }: { report: Report }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const more = problems.length - FIRST_PROBLEMS;
  return (
    <Part title={plural(problem_count, "problem")}>
      <Rows>
        {problems.slice(0, isOpen ? undefined : FIRST_PROBLEMS).map(({ line, slug, reason }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a line may have the same problem twice
          <Row key={index} title={`Line ${number(line)}${slug && `: ${slug}`}`} detail={explain(reason)} />
        ))}
      </Rows>
      {isOpen && problem_count > problems.length && (
        <p className="px-4 py-3 text-muted">
          These are the first {number(problems.length)}. <code>brevi import</code> prints them all.
        </p>
      )}
      {more > 0 && (
        <div className="flex justify-center p-2">
          <Button variant="quiet" onClick={() => setOpen(!isOpen)}>
            {isOpen ? "Show fewer" : `Show ${number(more)} more`}
          </Button>
        </div>
      )}
    </Part>
  );
}

function Sample({ links }: { links: Report["sample"] }): ReactNode {
  return (
    <Part title="The first links">
      <Rows>
        {links.map(({ short_url, url, title, clicks }) => (
          <Row
            key={`${short_url} ${url} ${title}`}
            title={short_url ? readable(short_url) : "A new code"}
            detail={
              <span className="line-clamp-2">
                {title && <bdi>{title}</bdi>}
                {title && " · "}
                {readable(url)}
              </span>
            }
          >
            {clicks > 0 && <span className="text-muted text-xs">{plural(clicks, "click")}</span>}
          </Row>
        ))}
      </Rows>
    </Part>
  );
}
