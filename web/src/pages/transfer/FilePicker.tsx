import { FileUp } from "lucide-react";
import { type DragEvent, type ReactNode, useState } from "react";

interface Props {
  file?: File;
  disabled: boolean;
  onChoose: (file: File) => void;
}

export function FilePicker({ file, disabled, onChoose }: Props): ReactNode {
  const [isOver, setOver] = useState(false);
  function take(files: FileList | null): void {
    if (files?.[0] && !disabled) onChoose(files[0]);
  }
  function onDrag(event: DragEvent): void {
    event.preventDefault();
    setOver(event.type === "dragover" && !disabled);
    if (event.type === "drop") take(event.dataTransfer.files);
  }
  return (
    <label
      className={`relative flex flex-col items-center gap-1 rounded-lg border border-dashed px-4 text-center outline-accent has-focus-visible:outline-2 has-enabled:cursor-pointer has-enabled:hover:bg-page ${file ? "py-3" : "py-8"} ${isOver ? "border-accent bg-accent-soft" : "border-edge"}`}
      onDragOver={onDrag}
      onDragLeave={onDrag}
      onDrop={onDrag}
    >
      <input
        type="file"
        className="sr-only"
        disabled={disabled}
        onChange={({ target }) => {
          take(target.files);
          // So that the same file can be chosen again once it is mended.
          target.value = "";
        }}
      />
      {!file && <FileUp className="size-5 text-muted" />}
      <bdi className="wrap-anywhere font-medium">{file?.name ?? "Choose a file, or drop it here"}</bdi>
      <span className="max-w-lg text-muted text-xs">
        {file
          ? "Choose another file, or drop it here."
          : "CSV, TSV, xlsx, a list of URLs, JSON Lines, a YOURLS SQL dump, Kutt's or Chhoto's SQLite database, or Sink's JSON. Up to 1 GiB."}
      </span>
    </label>
  );
}
