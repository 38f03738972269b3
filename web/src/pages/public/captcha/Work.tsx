// The proof of work. It starts as the page opens, and shows only if the person has to wait for it.
import { type ReactNode, type Ref, useEffect, useImperativeHandle, useRef, useState } from "react";
import { ApiError, type Schemas } from "../../../api/client";
import { useSettled } from "../../../ui/hooks";
import { ProgressBar } from "../../../ui/ProgressBar";
import { readCaptcha, type Solver } from "./solver";
import type { Progress } from "./worker";

type Challenge = Schemas["ProofOfWork"];

/** The server allows 15 minutes. */
const FRESH_MILLISECONDS = 12 * 60_000;

interface Attempt {
  solution: Promise<string>;
  freshUntil: number;
  stop(): void;
}

/** `onProgress` gets the share of searches that have ended by now, since nobody knows how long this one is. */
function attempt(onProgress: (share: number) => void, given?: Challenge): Attempt {
  const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  const solution = new Promise<string>((resolve, reject) => {
    worker.onerror = () => reject(new Error("The check against spam could not run. Try again."));
    function start(work: Challenge | null): void {
      if (!work) throw new Error("The site has changed. Load this page again.");
      worker.onmessage = ({ data: { tries, solution } }: MessageEvent<Progress>) =>
        solution ? resolve(solution) : onProgress(1 - Math.exp(-tries / 2 ** work.bits));
      worker.postMessage(work);
    }
    Promise.resolve(given ?? readCaptcha().then(({ work }) => work))
      .then(start)
      .catch(reject);
  });
  const made = { solution, freshUntil: Date.now() + FRESH_MILLISECONDS, stop: () => worker.terminate() };
  onProgress(0);
  solution.finally(made.stop).catch(() => {
    made.freshUntil = 0;
  });
  return made;
}

export function Work({ ref, first }: { ref: Ref<Solver>; first: Challenge }): ReactNode {
  const current = useRef<Attempt>(null);
  const [share, setShare] = useState(0);
  const [isWaiting, setWaiting] = useState(false);
  const hasWaited = useSettled(isWaiting);
  useEffect(() => {
    current.current = attempt(setShare, first);
    return () => current.current?.stop();
  }, [first]);
  function renew(): Attempt {
    current.current?.stop();
    current.current = attempt(setShare);
    return current.current;
  }
  // An old one is replaced only when someone is there, so a forgotten tab does no work.
  const fresh = (): Attempt =>
    current.current && Date.now() < current.current.freshUntil ? current.current : renew();
  useImperativeHandle(ref, () => ({
    prepare: () => void (isWaiting || fresh()),
    async spend(send) {
      setWaiting(true);
      const solution = await fresh().solution.finally(() => setWaiting(false));
      const reply = send(solution);
      // The server reads the URL before it spends the solution.
      reply.then(renew, (error) => (error instanceof ApiError && error.code === "INVALID_URL") || renew());
      return reply;
    },
  }));
  if (!isWaiting || !hasWaited) return null;
  return (
    <div role="status" className="text-muted text-xs">
      Your browser is solving a small puzzle, which keeps spam out.
      <ProgressBar label="The puzzle" share={share} />
    </div>
  );
}
