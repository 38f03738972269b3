import { Check, Copy, LoaderCircle } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { toast } from "./toasts";

const variants = {
  primary: "bg-fill px-3.5 text-on-fill hover:brightness-110",
  secondary: "border border-edge bg-surface px-3 hover:bg-sunken",
  quiet: "px-2.5 text-muted hover:bg-sunken hover:text-ink",
  danger: "border border-edge bg-surface px-3 text-bad hover:bg-bad-soft",
};

export type Variant = keyof typeof variants;

/** For a link that should look like a button. */
export function buttonClass(variant: Variant = "secondary"): string {
  return `inline-flex h-9 shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-lg font-medium disabled:opacity-50 [&_svg]:size-4 [&_svg]:shrink-0 ${variants[variant]}`;
}

interface Props extends ComponentProps<"button"> {
  variant?: Variant;
  icon?: ReactNode;
  /** It shows a spinner and ignores clicks, but keeps the focus. */
  busy?: boolean;
}

export function Button({
  variant,
  icon,
  busy,
  children,
  className = "",
  onClick,
  ...rest
}: Props): ReactNode {
  return (
    <button
      type="button"
      aria-busy={busy}
      title={rest["aria-label"]}
      className={`${buttonClass(variant)} ${className}`}
      onClick={busy ? undefined : onClick}
      {...rest}
    >
      {busy ? <LoaderCircle className="animate-spin" /> : icon}
      {children}
    </button>
  );
}

/** Says whether it worked. Text that is still on its way is taken too, since Safari allows a copy only during the click. */
export async function copy(text: string | Promise<string>): Promise<boolean> {
  const blob = Promise.resolve(text).then((text) => new Blob([text], { type: "text/plain" }));
  try {
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
    return true;
  } catch {
    // A page on plain HTTP has no clipboard API.
    return blob.then(
      async () => copySelection(await text),
      () => false,
    );
  }
}

function copySelection(text: string): boolean {
  const onCopy = (event: ClipboardEvent): void => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", onCopy);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", onCopy);
  return isCopied;
}

/** `label` names the button, such as "Copy the key". It is not used if there are `children`. */
export function CopyButton({
  text,
  label,
  variant = "quiet",
  children,
}: {
  text: string;
  label: string;
  variant?: Variant;
  children?: ReactNode;
}): ReactNode {
  const [isCopied, setCopied] = useState(false);
  async function onClick(): Promise<void> {
    if (!(await copy(text)))
      return toast("The browser did not allow copying. Select the text instead.", { isError: true });
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <Button
      variant={variant}
      aria-label={children ? undefined : isCopied ? "Copied" : label}
      icon={isCopied ? <Check className="text-good" /> : <Copy />}
      onClick={onClick}
    >
      {children}
    </Button>
  );
}

/** Text to copy, such as a key or a command. */
export function CopyBox({ text, label }: { text: string; label: string }): ReactNode {
  return (
    <div className="flex items-start gap-1 rounded-lg bg-sunken pl-3">
      <code className="wrap-anywhere min-w-0 flex-1 select-all whitespace-pre-wrap py-2.5 text-xs">
        {text}
      </code>
      <CopyButton text={text} label={label} />
    </div>
  );
}
