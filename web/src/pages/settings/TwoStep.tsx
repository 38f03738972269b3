import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { encode } from "uqr";
import { api, call, type Schemas, saveFile } from "../../api/client";
import { useMe } from "../../api/queries";
import { Button, CopyBox, CopyButton } from "../../ui/Button";
import { Dialog, FormDialog } from "../../ui/Dialog";
import { Input } from "../../ui/fields";
import { Badge, Card } from "../../ui/layout";
import { Note } from "../../ui/states";
import { type Closable, CurrentPassword, confirmation, DialogButton, Outcome, Step } from "./dialogs";

export function TwoStep(): ReactNode {
  const isOn = useMe().user.totp;
  // One button does both, so that its dialog stays open, with the recovery codes, when `isOn` changes.
  const actions = (
    <>
      {isOn && (
        <DialogButton dialog={(close) => <RenewCodes onClose={close} />}>New recovery codes</DialogButton>
      )}
      <DialogButton variant={isOn ? "danger" : "secondary"} dialog={(close) => <Switch onClose={close} />}>
        {isOn ? "Turn off" : "Turn on"}
      </DialogButton>
    </>
  );
  return (
    <Card
      title="Two-step login"
      actions={actions}
      description={
        isOn ? (
          <>
            <Badge tone="good">On</Badge> Logging in takes a code from your authenticator app.
          </>
        ) : (
          "Ask for a code from an authenticator app (TOTP) at each login."
        )
      }
    />
  );
}

function Switch({ onClose }: Closable): ReactNode {
  const [wasOn] = useState(useMe().user.totp);
  return wasOn ? <TurnOff onClose={onClose} /> : <TurnOn onClose={onClose} />;
}

function TurnOn({ onClose }: Closable): ReactNode {
  return (
    <Dialog title="Turn on two-step login" onClose={onClose}>
      <Step
        submit="Continue"
        onClose={onClose}
        action={(values) => call(api.POST("/api/v1/me/totp", confirmation(values)))}
        next={(secret) => <FirstCode {...secret} onClose={onClose} />}
      >
        <CurrentPassword />
      </Step>
    </Dialog>
  );
}

function FirstCode({ secret, url, onClose }: Schemas["TotpSecret"] & Closable): ReactNode {
  return (
    <Step
      submit="Turn on"
      onClose={onClose}
      action={(values) =>
        call(api.POST("/api/v1/me/totp/enable", { body: { code: values.text("code").replace(/\s/g, "") } }))
      }
      next={(codes) => <RecoveryCodes {...codes} onClose={onClose} />}
    >
      <p className="text-muted">Scan this with your authenticator app, or type the secret into it.</p>
      <QrCode text={url} />
      <CopyBox text={secret} label="Copy the secret" />
      <Input
        name="code"
        label="Code from the app"
        hint="Your other sessions will end."
        inputMode="numeric"
        autoComplete="one-time-code"
        required
        autoFocus
      />
    </Step>
  );
}

/** It is black on white in both themes, since not every scanner reads the reverse. */
function QrCode({ text }: { text: string }): ReactNode {
  const { data, size } = encode(text, { border: 4 });
  const squares = data
    .flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : "")))
    .join("");
  return (
    <svg
      role="img"
      aria-label="QR code of the secret"
      viewBox={`0 0 ${size} ${size}`}
      shapeRendering="crispEdges"
      className="size-52 self-center rounded-lg border bg-on-fill"
    >
      <path d={squares} fill="black" />
    </svg>
  );
}

function RecoveryCodes({ recovery_codes: codes, onClose }: Schemas["RecoveryCodes"] & Closable): ReactNode {
  const text = `${codes.join("\n")}\n`;
  return (
    <Outcome onClose={onClose}>
      <Note tone="warn">
        Keep these recovery codes somewhere safe. Each works once in place of the app's code, and they are
        shown only now.
      </Note>
      <ul
        aria-label="Recovery codes"
        className="grid grid-cols-[repeat(auto-fit,minmax(9rem,1fr))] gap-2 rounded-lg bg-sunken p-3 text-center font-mono text-xs"
      >
        {codes.map((code) => (
          <li key={code}>{code}</li>
        ))}
      </ul>
      <div className="grid grid-cols-2 gap-2">
        <CopyButton variant="secondary" text={text} label="Copy the codes">
          Copy
        </CopyButton>
        <Button
          icon={<Download />}
          onClick={() => saveFile(new Blob([text], { type: "text/plain" }), "brevi-recovery-codes.txt")}
        >
          Download
        </Button>
      </div>
    </Outcome>
  );
}

function RenewCodes({ onClose }: Closable): ReactNode {
  return (
    <Dialog title="New recovery codes" onClose={onClose}>
      <Step
        submit="Replace the codes"
        onClose={onClose}
        action={(values) => call(api.POST("/api/v1/me/totp/recovery-codes", confirmation(values)))}
        next={(codes) => <RecoveryCodes {...codes} onClose={onClose} />}
      >
        <p className="text-muted">The ones that you have now will stop working.</p>
        <CurrentPassword />
      </Step>
    </Dialog>
  );
}

function TurnOff({ onClose }: Closable): ReactNode {
  return (
    <FormDialog
      title="Turn off two-step login?"
      submit="Turn off"
      variant="danger"
      onClose={onClose}
      action={(values) => api.POST("/api/v1/me/totp/disable", confirmation(values))}
    >
      <p className="text-muted">Logging in will take no code, and your recovery codes will stop working.</p>
      <CurrentPassword />
    </FormDialog>
  );
}
