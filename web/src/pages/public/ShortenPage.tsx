import { useQuery } from "@tanstack/react-query";
import { KeyRound, Lock } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { ApiError, api, call, type Schemas } from "../../api/client";
import { CopyBox } from "../../ui/Button";
import { Form, Submit, type Values } from "../../ui/Form";
import { dateTime, readable } from "../../ui/format";
import { Empty, Loaded } from "../../ui/states";
import { NOT_PASSED, readCaptcha, type Solver } from "./captcha/solver";
import { Turnstile } from "./captcha/Turnstile";
import { Work } from "./captcha/Work";
import { PublicScreen, ShortUrl, UrlField } from "./parts";

export function ShortenPage(): ReactNode {
  // A challenge is good once, so none is kept for a later visit. The solver gets the further ones.
  const captcha = useQuery({ queryKey: ["captcha"], queryFn: readCaptcha, staleTime: "static", gcTime: 0 });
  const isOff = captcha.error instanceof ApiError && captcha.error.status === 403;
  return (
    <PublicScreen
      title="Shorten a link"
      lead={!isOff && "Turn a long address into one that is easy to share. No account is needed."}
    >
      {isOff ? (
        <Empty icon={<Lock />} title="You need an account here">
          This site shortens links only for people who have logged in.
        </Empty>
      ) : (
        <Loaded query={captcha} rows={1}>
          {(captcha) => <Shortener {...captcha} />}
        </Loaded>
      )}
    </PublicScreen>
  );
}

function Shortener({ work, turnstile }: Schemas["Captcha"]): ReactNode {
  const solver = useRef<Solver>(null);
  const [links, setLinks] = useState<Schemas["AnonymousLink"][]>([]);
  async function shorten(values: Values, form: HTMLFormElement): Promise<void> {
    const link = await (solver.current as Solver)
      .spend((captcha) =>
        call(api.POST("/api/v1/public/links", { body: { url: values.text("url"), captcha } })),
      )
      .catch((error) => {
        const isUnsolved = error instanceof ApiError && error.code === "CAPTCHA_FAILED";
        throw isUnsolved ? new Error(NOT_PASSED) : error;
      });
    setLinks((links) => [link, ...links]);
    form.reset();
  }
  return (
    <>
      <Form action={shorten}>
        <div className="flex flex-col gap-2 sm:flex-row sm:items-start">
          <UrlField
            bare
            name="url"
            label="Long URL"
            className="flex-1"
            placeholder="Paste a long URL"
            autoFocus
            onInput={() => solver.current?.prepare?.()}
          />
          <Submit>Shorten</Submit>
        </div>
        {work && <Work ref={solver} first={work} />}
        {turnstile && <Turnstile ref={solver} siteKey={turnstile} />}
      </Form>
      <div aria-live="polite" className="flex flex-col gap-4 empty:-mt-4">
        {links.map((link) => (
          <Made key={link.token} link={link} />
        ))}
      </div>
    </>
  );
}

function Made({ link }: { link: Schemas["AnonymousLink"] }): ReactNode {
  return (
    <section aria-label={readable(link.short_url)} className="flex flex-col gap-3 border-t pt-4">
      <div>
        <ShortUrl url={link.short_url} />
        <p className="mt-1 truncate text-muted text-xs">Leads to {readable(link.url)}</p>
        {link.expires_at && <p className="text-muted text-xs">Works until {dateTime(link.expires_at)}</p>}
      </div>
      <div className="flex flex-col gap-2 rounded-lg border p-3">
        <p className="flex items-center gap-2 font-semibold text-warn">
          <KeyRound className="size-4" /> Keep this secret link
        </p>
        <p className="text-muted">
          It is the only way to{" "}
          <a href={link.manage_url} target="_blank" rel="noreferrer" className="link">
            see clicks, change or delete
          </a>{" "}
          your short link, and it is shown only now. Anyone who has it can do the same.
        </p>
        <CopyBox text={link.manage_url} label="Copy the secret link" />
      </div>
    </section>
  );
}
