// What the form needs of either kind of CAPTCHA.
import { api, call, type Schemas } from "../../../api/client";

export const NOT_PASSED = "The check against spam did not pass. Try again.";

export interface Solver {
  /** Says that a solution will soon be wanted. */
  prepare?(): void;
  /** Waits for a solution, gives it to `send`, and starts on the next. */
  spend<T>(send: (solution: string) => Promise<T>): Promise<T>;
}

export function readCaptcha(): Promise<Schemas["Captcha"]> {
  return call(api.GET("/api/v1/public/captcha"));
}
