// What is known of the data, and changes to them that are tried before they are kept.

import { answer, send } from "../core/server.js";
import { change, current, lean, settings } from "../core/store.js";

const OPTIONS = { label: "Reading the data" };

export const inspected = () =>
  answer("data", "data", { analysis: { ...settings.blank, data: current("data").data } }, OPTIONS);
export const tried = (data) => send("ask/data", { analysis: { ...settings.blank, data } }, OPTIONS);
export const columnsOf = (reply) => new Map(reply.value?.columns.map((each) => [each.name, each]));

/** Keep data that could be read. Labels and units go when their column does. */
export function keepData(data, reply, parts = {}) {
  const [before, after] = [columnsOf(inspected()), columnsOf(reply)];
  const { labels, units } = { ...current(), ...parts };
  const left = (words = {}) =>
    lean(
      Object.fromEntries(
        Object.entries(words).filter(([name]) => after.has(name) || !before.has(name)),
      ),
    );
  change({ ...parts, data, labels: left(labels), units: left(units) });
}

export const withSteps = (steps) => lean({ ...current().data, steps });
