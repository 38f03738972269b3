// The file that is being previewed or imported. It is kept outside the page, so it survives a visit to another.
import { create } from "zustand";
import { queryClient } from "../../api/queries";
import { isRunning, type Job, jobQuery, recentJobsQuery, startJob, type Upload } from "./jobs";

interface State {
  /** The last that was asked for. */
  upload?: Upload;
  isBusy: boolean;
  /** From 0 to 1, once the server has the file. */
  progress?: number;
  /** The last job to end for this file. While `isBusy` or after an `error`, it is of an earlier upload. */
  job?: Job;
  error?: Error;
}

export const useUpload = create<State>(() => ({ isBusy: false }));

/** A node takes two imports at a time, so each upload waits until the job before it has ended. */
let queue = Promise.resolve();

/** An upload that is still waiting for its turn gives way to this one. */
export function submit(upload: Upload): void {
  const before = useUpload.getState();
  const job = before.upload?.file === upload.file ? before.job : undefined;
  useUpload.setState({ upload, isBusy: true, job }, true);
  queue = queue.then(() => run(upload));
}

export function forgetUpload(): void {
  useUpload.setState({ isBusy: false }, true);
}

async function run(upload: Upload): Promise<void> {
  const isLatest = (): boolean => useUpload.getState().upload === upload;
  const show = (state: Partial<State>): void => void (isLatest() && useUpload.setState(state));
  if (!isLatest()) return;
  try {
    let job = await startJob(upload);
    if (!upload.isDry) void queryClient.invalidateQueries({ queryKey: recentJobsQuery.queryKey });
    for (let pause = 100; isRunning(job); pause = Math.min(2 * pause, 1000)) {
      show({ progress: job.report.progress });
      await new Promise((done) => setTimeout(done, pause));
      job = await queryClient.fetchQuery(jobQuery(job.id));
    }
    show({ job, isBusy: false });
  } catch (error) {
    show({ error: error as Error, isBusy: false });
  }
  if (!upload.isDry) void queryClient.invalidateQueries();
}
