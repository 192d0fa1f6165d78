// What every view shares, kept current: the status, and the holds that are pending.

import { get, getAll } from "./api.js";
import { on, paced, tell } from "./live.js";

/** `pending` is oldest first. Each error is why its neighbour may be out of date. */
export const latest = { status: null, statusError: null, pending: null, pendingError: null };

export const readStatus = paced(async () => {
  try {
    Object.assign(latest, { status: await get("status"), statusError: null });
  } catch (error) {
    latest.statusError = error.message;
  }
  tell("status");
});

const readPending = paced(async () => {
  try {
    const holds = await getAll("holds", "holds", { state: "pending" });
    Object.assign(latest, { pending: holds.reverse(), pendingError: null });
  } catch (error) {
    latest.pendingError = error.message;
  }
  tell("queue");
});

export function watch() {
  const readBoth = () => [readStatus(), readPending()];
  on("stale", readBoth);
  on("event", ({ type }) => (type.startsWith("kill.") ? readBoth() : readPending()));
  readBoth();
}
