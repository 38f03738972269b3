import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { queryClient } from "../../api/queries";
import { Dialog } from "../../ui/Dialog";
import { number, plural, When } from "../../ui/format";
import { Badge, Card, Row, Rows } from "../../ui/layout";
import { ProgressBar } from "../../ui/ProgressBar";
import { Loaded } from "../../ui/states";
import { type Closable, DialogButton } from "../settings/dialogs";
import { ImportReport } from "./ImportReport";
import { isRunning, type Job, jobQuery, recentJobsQuery } from "./jobs";

export function RecentImports(): ReactNode {
  const jobs = useQuery(recentJobsQuery);
  if (!jobs.data?.length && !jobs.error) return null;
  return (
    <Card title="Recent imports" description="Those of the last day, in this workspace." flush>
      <Loaded query={jobs}>
        {(items) => (
          <Rows>
            {items.map((job) =>
              isRunning(job) ? <Running key={job.id} job={job} /> : <Ended key={job.id} job={job} />,
            )}
          </Rows>
        )}
      </Loaded>
    </Card>
  );
}

function JobRow({ job, children }: { job: Job; children: ReactNode }): ReactNode {
  const { source, added, updated, problem_count } = job.report;
  const counts = `${number(added)} added · ${number(updated)} updated · ${plural(problem_count, "problem")}`;
  return (
    <Row
      title={`From ${source || "a file"}`}
      detail={
        <>
          <When time={job.created_at} /> · {counts}
        </>
      }
    >
      {children}
    </Row>
  );
}

function Running({ job }: { job: Job }): ReactNode {
  // This row goes when its import ends, which may have begun before a reload or in another tab.
  useEffect(() => () => void queryClient.invalidateQueries(), []);
  return (
    <JobRow job={job}>
      <div className="w-40 text-muted text-xs">
        Running
        <ProgressBar label="Imported so far" share={job.report.progress} />
      </div>
    </JobRow>
  );
}

function Ended({ job }: { job: Job }): ReactNode {
  return (
    <JobRow job={job}>
      {job.state === "done" ? <Badge tone="good">Done</Badge> : <Badge tone="bad">Failed</Badge>}
      <DialogButton dialog={(close) => <ReportDialog id={job.id} onClose={close} />}>Report</DialogButton>
    </JobRow>
  );
}

function ReportDialog({ id, onClose }: Closable & { id: string }): ReactNode {
  const job = useQuery(jobQuery(id));
  return (
    <Dialog title="The import's report" wide onClose={onClose}>
      <Loaded query={job}>{(job) => <ImportReport job={job} />}</Loaded>
    </Dialog>
  );
}
