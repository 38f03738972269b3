// Paste, press Enter, and the short link is on the clipboard.
import { SlidersHorizontal } from "lucide-react";
import { type KeyboardEvent, lazy, type ReactNode, Suspense, useState } from "react";
import { flushSync } from "react-dom";
import { ApiError, api, call, type Schemas } from "../../api/client";
import { Button, copy } from "../../ui/Button";
import { Form, Submit, type Values } from "../../ui/Form";
import { Field } from "../../ui/fields";
import { usePageState } from "../../ui/hooks";
import { Loading } from "../../ui/states";
import { newLink } from "../linkform/values";
import { Made, type Outcome } from "./Made";
import { awaitNewTitles } from "./titles";

const LinkOptions = lazy(async () => ({ default: (await import("../linkform/LinkOptions")).LinkOptions }));

/** One a line, or side by side where each has a scheme, or a host and a path. */
function split(text: string): string[] {
  return text
    .split(/[,;]?\s+(?=https?:\/\/|(?:[\w-]+\.)+[a-z]{2,}\/)|\n/i)
    .map((url) => url.trim())
    .filter(Boolean);
}

async function create(requests: Schemas["NewLink"][]): Promise<Omit<Outcome, "isCopied">> {
  const [only] = requests;
  if (only && requests.length === 1) {
    const { data, response } = await api.POST("/api/v1/links", { body: only });
    return { links: data ? [data] : [], refusals: [], reused: response.status === 200 ? only : undefined };
  }
  const { results } = await call(api.POST("/api/v1/links/bulk", { body: { links: requests } }));
  return {
    links: results.flatMap((result) => ("link" in result ? [result.link] : [])),
    refusals: results.flatMap((result, index) =>
      "error" in result ? [{ index, url: requests[index]?.url ?? "", message: result.error.message }] : [],
    ),
  };
}

export function NewLink(): ReactNode {
  const [{ url: given }, change] = usePageState();
  const [text, setText] = useState(given ?? "");
  const [options, setOptions] = useState<"unused" | "open" | "folded">("unused");
  const [outcome, setOutcome] = useState<Outcome>();
  const urls = split(text);
  async function shorten(requests: Schemas["NewLink"][]): Promise<Outcome> {
    setOutcome(undefined);
    const made = create(requests);
    const copied = copy(
      made.then(({ links }) => links.map((link) => link.short_url).join("\n") || Promise.reject()),
    );
    const outcome = { ...(await made), isCopied: await copied };
    setOutcome(outcome);
    void awaitNewTitles(outcome.links, Boolean(requests[0]?.fetch_title));
    return outcome;
  }
  async function submit(values: Values): Promise<void> {
    if (!urls.length) throw ApiError.inField("url", "paste a URL first");
    if (urls.length > 1 && values.optional("slug"))
      throw ApiError.inField("slug", "a slug names one link; leave it empty to shorten several");
    const { refusals } = await shorten(urls.map((url) => newLink(values, url)));
    // What was typed in the meantime stays.
    setText((now) => (now === text ? refusals.map(({ index }) => urls[index]).join("\n") : now));
    if (!refusals.length) setOptions("unused");
    if (options === "open") document.getElementById("new-link")?.focus();
    if (given) change({ url: "" }, { replace: true });
  }
  const unfold = (): void => flushSync(() => setOptions((now) => (now === "folded" ? "open" : now)));
  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>): void {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    event.currentTarget.form?.requestSubmit();
  }
  return (
    <section aria-label="New link" className="card overflow-hidden">
      <Form
        action={(values) =>
          submit(values).catch((error) => {
            unfold();
            throw error;
          })
        }
        className="flex flex-col [&>.basis-full]:px-4 [&>.basis-full]:pb-4"
      >
        <div className="flex flex-wrap items-start gap-2 p-3 sm:p-4">
          <Field
            bare
            id="new-link"
            name="url"
            label="URL to shorten"
            className="grow basis-full sm:basis-0"
            control={(wiring) => (
              <textarea
                // biome-ignore lint/a11y/noAutofocus: pasting a URL is what this page is for
                autoFocus={matchMedia("(pointer: fine)").matches}
                className="control resize-none whitespace-pre py-1.25 [scrollbar-width:none] sm:py-1.75"
                rows={Math.min(8, text.split("\n").length)}
                placeholder="Paste a long URL, or many"
                inputMode="url"
                autoCapitalize="none"
                spellCheck={false}
                enterKeyHint="go"
                value={text}
                onChange={(event) => setText(event.target.value)}
                onKeyDown={onKeyDown}
                {...wiring}
              />
            )}
          />
          <Button
            icon={<SlidersHorizontal />}
            aria-expanded={options === "open"}
            className="max-sm:flex-1"
            onClick={() => setOptions(options === "open" ? "folded" : "open")}
          >
            Options
          </Button>
          <Submit className="max-sm:flex-1">{urls.length > 1 ? `Shorten ${urls.length}` : "Shorten"}</Submit>
        </div>
        {options !== "unused" && (
          <div hidden={options === "folded"} className="border-t" onInvalidCapture={unfold}>
            <Suspense fallback={<Loading />}>
              <LinkOptions />
            </Suspense>
          </div>
        )}
      </Form>
      <div aria-live="polite">
        {outcome && (
          <Made outcome={outcome} onAnother={(request) => shorten([{ ...request, reuse: false }])} />
        )}
      </div>
    </section>
  );
}
