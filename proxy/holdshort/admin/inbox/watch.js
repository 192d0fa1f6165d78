// What every view shares, kept current: the status, and the holds that are pending.

import { get, getAll } from "./api.js";
import { on, paced, tell } from "./live.js";

// Each change reads the queue again, so only its head is read, however many are waiting.
const STEP = 100;
const RECHECK_MS = 1000;
let most = STEP;
let recheck;

/** `pending` is the oldest of them. Each error is why its neighbour may be out of date. */
export const latest = { status: null, statusError: null, pending: null, pendingError: null };

export const readStatus = paced(async () => {
  try {
    Object.assign(latest, { status: await get("status"), statusError: null });
  } catch (error) {
    latest.statusError = error.message;
  }
  tell("status");
  // No event says that a node has confirmed a kill.
  if (Object.keys(latest.status?.unconfirmed_kills ?? {}).length) {
    clearTimeout(recheck);
    recheck = setTimeout(readStatus, RECHECK_MS);
  }
});

const readPending = paced(async () => {
  try {
    const holds = await getAll("holds", "holds", { state: "pending", order: "oldest" }, most);
    Object.assign(latest, { pending: holds, pendingError: null });
    if (holds.length === most) readStatus();
  } catch (error) {
    latest.pendingError = error.message;
  }
  tell("queue");
});

/** How many pending holds come after those that were read. */
export function unlisted() {
  const listed = latest.pending?.length ?? 0;
  return listed < most ? 0 : Math.max((latest.status?.holds?.pending ?? 0) - listed, 0);
}

export function listMore() {
  most += STEP;
  readPending();
}

export function watch() {
  const readBoth = () => [readStatus(), readPending()];
  on("stale", readBoth);
  on("event", ({ type }) => (type.startsWith("kill.") ? readBoth() : readPending()));
  readBoth();
}
