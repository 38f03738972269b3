// Parts of the dialogs that the sections have in common.
import { type ComponentProps, type ReactNode, useState } from "react";
import { useMe } from "../../api/queries";
import { Button } from "../../ui/Button";
import { Form, Submit, type Values } from "../../ui/Form";
import { Input } from "../../ui/fields";
import { Note } from "../../ui/states";

export interface Closable {
  onClose: () => void;
}

export function DialogButton({
  dialog,
  ...button
}: ComponentProps<typeof Button> & { dialog: (close: () => void) => ReactNode }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button aria-haspopup="dialog" onClick={() => setOpen(true)} {...button} />
      {isOpen && dialog(() => setOpen(false))}
    </>
  );
}

interface StepProps<T> extends Closable {
  action: (values: Values) => Promise<T>;
  submit: string;
  next: (reply: T) => ReactNode;
  children: ReactNode;
}

/** A form in a `Dialog`, which gives way to `next` when `action` has succeeded. */
export function Step<T>({ action, submit, next, onClose, children }: StepProps<T>): ReactNode {
  const [reply, setReply] = useState<T>();
  if (reply !== undefined) return next(reply);
  return (
    <Form action={(values) => action(values).then(setReply)}>
      {children}
      <div className="order-last flex justify-end gap-2">
        <Button onClick={onClose}>Cancel</Button>
        <Submit>{submit}</Submit>
      </div>
    </Form>
  );
}

function takeFocus(element: HTMLElement | null): void {
  element?.focus();
}

/** What follows the last `Step`. It takes the focus, which went away with the form. */
export function Outcome({ onClose, children }: Closable & { children: ReactNode }): ReactNode {
  return (
    <div ref={takeFocus} tabIndex={-1} className="flex flex-col gap-4 outline-none">
      {children}
      <Button variant="primary" className="self-end" onClick={onClose}>
        Done
      </Button>
    </div>
  );
}

export function CurrentPassword(): ReactNode {
  const { user } = useMe();
  if (!user.has_password)
    return <Note>Your account has no password, so this works only within ten minutes of logging in.</Note>;
  return (
    <>
      {/* It tells a password manager whose password this is. */}
      <input type="hidden" autoComplete="username" value={user.email} />
      <Input
        name="password"
        label="Current password"
        type="password"
        autoComplete="current-password"
        required
      />
    </>
  );
}

/** The body that goes with `CurrentPassword`. */
export function confirmation(values: Values): { body: { password: string | null } } {
  return { body: { password: values.text("password") || null } };
}
