// The dialogs that add to the admins' list.
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Schemas } from "../../../api/client";
import { Button, type Variant } from "../../../ui/Button";
import { FormDialog } from "../../../ui/Dialog";
import type { Values } from "../../../ui/Form";
import { Input, Select, Textarea } from "../../../ui/fields";
import { number } from "../../../ui/format";
import { toast } from "../../../ui/toasts";
import { addEntries } from "./queries";
import { actions, Options, subjects } from "./wording";

export function NoteField(): ReactNode {
  return <Input name="note" label="Note" hint="Optional, for other admins." maxLength={1000} />;
}

async function add(values: Values): Promise<void> {
  const lines = values.text("values").split("\n");
  const { items } = await addEntries({
    subject: values.text("subject") as Schemas["ListSubject"],
    action: values.text("action") as Schemas["ListAction"],
    values: lines.map((line) => line.trim()).filter(Boolean),
    note: values.text("note"),
  });
  toast(items.length === 1 ? "The entry is saved." : `${number(items.length)} entries are saved.`);
}

/** A button and its dialog. `children` are the fields `subject`, `action` and `values`. */
export function AddEntries({
  title,
  variant,
  children,
}: {
  title: string;
  variant?: Variant;
  children: ReactNode;
}): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button variant={variant} icon={<Plus />} onClick={() => setOpen(true)}>
        {title}
      </Button>
      {isOpen && (
        <FormDialog title={title} submit="Add" action={add} onClose={() => setOpen(false)}>
          {children}
        </FormDialog>
      )}
    </>
  );
}

export function EntryFields(): ReactNode {
  const [subject, setSubject] = useState<keyof typeof subjects>("host");
  const [chosen, setAction] = useState<Schemas["ListAction"]>("block");
  const barred = subject === "user" ? "allow" : undefined;
  const action = chosen === barred ? "block" : chosen;
  return (
    <>
      <Select
        name="subject"
        label="Subject"
        hint={subjects[subject].hint}
        value={subject}
        onChange={(event) => setSubject(event.target.value as typeof subject)}
      >
        <Options of={subjects} />
      </Select>
      <Select
        name="action"
        label="Action"
        hint={actions[action].hint}
        value={action}
        onChange={(event) => setAction(event.target.value as typeof action)}
      >
        <Options of={actions} without={barred} />
      </Select>
      <Textarea
        name="values"
        label={`${subjects[subject].name}s`}
        hint="One a line, up to 1,000. One that is listed already gets this action and note."
        placeholder={subjects[subject].example}
        rows={5}
        autoCapitalize="none"
        spellCheck={false}
        required
      />
      <NoteField />
    </>
  );
}
