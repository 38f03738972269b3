import type { ReactNode } from "react";
import { FormDialog } from "../../../ui/Dialog";
import type { Values } from "../../../ui/Form";
import { toast } from "../../../ui/toasts";
import { NoteField } from "./AddEntries";
import { addEntries } from "./queries";

interface Props {
  subject: "host" | "user";
  /** A host, or a user's id. */
  value: string;
  name?: string;
  /** What else to do once the entry is on the list. */
  onListed?: () => Promise<unknown>;
  onClose: () => void;
}

/** Asks before it blocks every link to a host, or of a user. */
export function BlockAll({ subject, value, name = value, onListed, onClose }: Props): ReactNode {
  const relation = subject === "host" ? "to" : "of";
  async function block(values: Values): Promise<void> {
    await addEntries({ subject, action: "block", values: [value], note: values.text("note") });
    await onListed?.();
    toast(`Links ${relation} ${name} are blocked.`);
  }
  return (
    <FormDialog
      title={`Block every link ${relation} this ${subject}?`}
      submit="Block them all"
      variant="danger"
      action={block}
      onClose={onClose}
    >
      <p>
        Links {relation} <b className="wrap-anywhere">{name}</b>
        {subject === "host" && " and its subdomains"} stop working in every workspace, and no more can be
        made. To undo it, remove the entry under Screening.
      </p>
      <NoteField />
    </FormDialog>
  );
}
