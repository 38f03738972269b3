// Searches for a proof of work. WebCrypto is no use here: plain HTTP has none, and it awaits each hash.
import { sha256 } from "@noble/hashes/sha2.js";
import type { Schemas } from "../../../api/client";

export interface Progress {
  tries: number;
  solution?: string;
}

const [ZERO, NINE] = [48, 57];
const TRIES_A_MESSAGE = 50_000;

/** Adds one to ASCII digits, and says whether it still fits. */
function increment(digits: Uint8Array): boolean {
  for (let place = digits.length - 1; place >= 0; place--) {
    const digit = digits[place] as number;
    digits[place] = digit === NINE ? ZERO : digit + 1;
    if (digit !== NINE) return true;
  }
  return false;
}

function search({ challenge, bits }: Schemas["ProofOfWork"]): Progress {
  // Allocating would cost more than hashing, so every try uses the same state and buffers.
  const [start, scratch] = [sha256.create().update(new TextEncoder().encode(challenge)), sha256.create()];
  const hash = new Uint8Array(sha256.outputLen);
  const words = new DataView(hash.buffer);
  let digits = Uint8Array.of(ZERO);
  for (let tries = 1; ; tries++) {
    start._cloneInto(scratch).update(digits).digestInto(hash);
    if (Math.clz32(words.getUint32(0)) >= bits)
      return { tries, solution: challenge + String.fromCharCode(...digits) };
    if (!increment(digits)) digits = new Uint8Array(digits.length + 1).fill(ZERO);
    if (tries % TRIES_A_MESSAGE === 0) postMessage({ tries } satisfies Progress);
  }
}

addEventListener("message", ({ data }) => postMessage(search(data)));
