// The steps of an import: a file, its preview, and the real thing.
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { Button, buttonClass } from "../../ui/Button";
import { Card } from "../../ui/layout";
import { ProgressBar } from "../../ui/ProgressBar";
import { Note } from "../../ui/states";
import { ColumnFields } from "./ColumnFields";
import { FilePicker } from "./FilePicker";
import { ImportReport } from "./ImportReport";
import type { Options, Upload } from "./jobs";
import { OptionFields } from "./OptionFields";
import { forgetUpload, submit, useUpload } from "./uploads";
import { explain } from "./wording";

export function Import(): ReactNode {
  const { upload, isBusy } = useUpload();
  const isImporting = isBusy && !upload?.isDry;
  return (
    <Card title="Import" description="You see a preview first. Importing a file again adds nothing twice.">
      <FilePicker
        file={upload?.file}
        disabled={isImporting}
        onChoose={(file) => submit({ file, options: {}, isDry: true })}
      />
      {upload ? (
        <Chosen upload={upload} isImporting={isImporting} />
      ) : (
        <p className="text-muted text-xs">
          A running Shlink is imported on the command line: <code>brevi import https://…</code>
        </p>
      )}
    </Card>
  );
}

function Chosen({ upload, isImporting }: { upload: Upload; isImporting: boolean }): ReactNode {
  const { job, error } = useUpload();
  const change = (changes: Options): void =>
    submit({ ...upload, options: { ...upload.options, ...changes }, isDry: true });
  return (
    <>
      <fieldset disabled={isImporting} className="flex min-w-0 flex-col gap-4">
        <OptionFields options={upload.options} onChange={change} />
        <ColumnFields
          columns={job?.report.columns ?? []}
          chosen={upload.options.columns}
          onChange={(columns) => change({ columns })}
        />
      </fieldset>
      <div className="flex flex-wrap items-center gap-2 border-t pt-4">
        <Actions upload={upload} isImporting={isImporting} />
        <Progress isDry={upload.isDry} />
      </div>
      {error && <Note tone="bad">{explain(error.message)}</Note>}
      {job && !error && !isImporting && <ImportReport job={job} />}
    </>
  );
}

function Actions({ upload, isImporting }: { upload: Upload; isImporting: boolean }): ReactNode {
  const { job, error, isBusy } = useUpload();
  const hasWorked = !isBusy && !error && job?.state === "done";
  if (hasWorked && !upload.isDry)
    return (
      <>
        <Button variant="primary" onClick={forgetUpload}>
          Done
        </Button>
        <Link to="/" className={buttonClass()}>
          See the links
        </Link>
      </>
    );
  return (
    <>
      <Button
        variant="primary"
        busy={isImporting}
        disabled={upload.isDry && !hasWorked}
        onClick={() => submit({ ...upload, isDry: false })}
      >
        Import
      </Button>
      {upload.isDry && error && <Button onClick={() => submit({ ...upload })}>Try again</Button>}
      {!isImporting && <Button onClick={forgetUpload}>Cancel</Button>}
    </>
  );
}

function Progress({ isDry }: { isDry: boolean }): ReactNode {
  const { isBusy, progress, job, error } = useUpload();
  const work = isDry ? "Checking the rows" : "Importing";
  const step = progress === undefined ? "Uploading" : work;
  const ending = isDry ? "The preview is ready." : "The import has ended.";
  return (
    <div role="status" className="min-w-0 flex-1 basis-40 text-muted text-xs sm:pl-2">
      {isBusy && (
        <>
          {step}…
          <ProgressBar label={step} share={progress} />
        </>
      )}
      {!isBusy && !error && job?.state === "done" && <span className="sr-only">{ending}</span>}
    </div>
  );
}
