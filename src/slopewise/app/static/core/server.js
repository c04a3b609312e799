// Questions to the server. Hanging up on one cancels its work.

import { passing, redraw, set } from "./store.js";

const GONE =
  "slopewise has stopped. Save your analysis under Take away, start the app again, and open it.";
const MOST_REMEMBERED = 24;
const running = new Set();
const remembered = new Map();
const lanes = new Map();

/** Gives {value}, {error, advice} or {cancelled}, and never throws. */
export async function send(
  path,
  body,
  { label = "Working", controller = new AbortController() } = {},
) {
  const job = { label, controller, since: performance.now() };
  if (label) running.add(job);
  const ticking = setInterval(redraw, 500);
  try {
    const response = await fetch(path, {
      method: "POST",
      body: body instanceof Blob ? body : JSON.stringify(body),
      signal: controller.signal,
    });
    if (!response.ok) return await response.json();
    const json = response.headers.get("content-type") === "application/json";
    return { value: await (json ? response.json() : response.blob()) };
  } catch {
    return controller.signal.aborted ? { cancelled: true } : { error: GONE, fleeting: true };
  } finally {
    clearInterval(ticking);
    running.delete(job);
    redraw();
  }
}

/** The same, with any error shown above the page. */
export async function attempt(path, body, label) {
  const { value, error } = await send(path, body, { label });
  set(passing, { notice: error && { text: error, bad: true } });
  return value;
}

/**
 * The answer to a question, for a part of the page that is being drawn. A lane holds one question
 * at a time, so a late answer has nowhere to go. While `pending`, `value` is that of the one before.
 */
export function answer(name, question, body, { label, wait = false } = {}) {
  const key = JSON.stringify([question, body]);
  let lane = lanes.get(name);
  if (lane?.key !== key) {
    lane?.controller?.abort();
    lane = { key, reply: remembered.get(key) ?? { pending: true, value: lane?.reply.value } };
    lanes.set(name, lane);
  }
  lane.wanted = true;
  if (lane.reply.pending && !lane.controller && !wait) ask(lane, question, body, label);
  return { ...lane.reply, retry: () => (lanes.delete(name), redraw()) };
}

async function ask(lane, question, body, label) {
  lane.controller = new AbortController();
  lane.reply = await send(`ask/${question}`, body, { label, controller: lane.controller });
  if (lane.reply.value) remembered.set(lane.key, lane.reply);
  if (remembered.size > MOST_REMEMBERED) remembered.delete(remembered.keys().next().value);
  redraw();
}

/** After each drawing, stop the work that no part of the page asked for. */
export function sweep() {
  for (const [name, lane] of lanes) {
    if (!lane.wanted) {
      lane.controller?.abort();
      lanes.delete(name);
    }
    lane.wanted = false;
  }
}

/** The job that has run longest, once it is slow enough to mention. */
export function slowest() {
  const [job] = running;
  const seconds = job ? (performance.now() - job.since) / 1000 : 0;
  return seconds > 0.45 ? { label: job.label, seconds: Math.floor(seconds) } : null;
}

export function cancelAll() {
  for (const job of running) job.controller.abort();
}
