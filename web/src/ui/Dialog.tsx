import { X } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef } from "react";
import { createPortal } from "react-dom";
import { Button, type Variant } from "./Button";
import { Form, type FormProps, Submit } from "./Form";

interface Props {
  title: string;
  onClose: () => void;
  wide?: boolean;
  children: ReactNode;
}

/** It is open for as long as it is rendered. */
export function Dialog({ title, onClose, wide, children }: Props): ReactNode {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    element.current?.showModal();
    element.current?.querySelector<HTMLElement>("input:not([type=hidden]), select, textarea")?.focus();
    return () => void setTimeout(() => document.activeElement === document.body && opener?.focus());
  }, []);
  // It may open from within a form, and forms cannot nest.
  return createPortal(
    <dialog
      ref={element}
      aria-labelledby={id}
      onClose={(event) => event.target === element.current && onClose()}
      className={`card m-auto w-[calc(100%-1.5rem)] p-5 text-left text-ink shadow-xl backdrop:bg-[#0008] ${wide ? "max-w-3xl" : "max-w-md"}`}
    >
      <div className="mb-4 flex items-start justify-between gap-2">
        <h2 id={id} className="wrap-anywhere pt-1 font-semibold text-base">
          {title}
        </h2>
        <Button variant="quiet" className="-mt-0.5 -mr-2" aria-label="Close" icon={<X />} onClick={onClose} />
      </div>
      {children}
    </dialog>,
    document.body,
  );
}

/** A form in a dialog, which closes when `action` has succeeded. With only text in it, it asks for confirmation. */
export function FormDialog({
  action,
  submit,
  variant,
  children,
  ...dialog
}: Props & Pick<FormProps, "action"> & { submit: string; variant?: Variant }): ReactNode {
  return (
    <Dialog {...dialog}>
      <Form action={(values, form) => action(values, form).then(dialog.onClose)}>
        {children}
        <div className="order-last flex justify-end gap-2">
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Submit variant={variant}>{submit}</Submit>
        </div>
      </Form>
    </Dialog>
  );
}
