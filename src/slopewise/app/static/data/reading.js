// The dialog for how a file is read. Its choices are kept only once the file can be read with them.

import { h } from "../core/dom.js";
import { lean, set, settings } from "../core/store.js";
import { labelOf, readingWith } from "../model/advice.js";
import { problem } from "../parts/answers.js";
import { closeDialog, openDialog } from "../parts/dialog.js";
import { button, input, list, number, numeric, select } from "../parts/fields.js";
import { tried } from "./inspecting.js";

const SEPARATORS = ["comma", "semicolon", "tab", "bar", "space"];
const DETECTED = { blank: "Detect" };

export function askHowToRead(data, keep, fault = null) {
  const own = { read: { ...data.read }, fault };
  const take = (name) => (value) => set(own.read, { [name]: value });
  const rows = (name) => (values) => take(name)(values.map(numeric));
  const submit = async () => {
    const next = lean({ ...data, read: lean(own.read) });
    const reply = await tried(next);
    set(own, { fault: reply.error && reply });
    if (reply.value) keep(next, reply);
    return Boolean(reply.value);
  };
  const mend = (advice) =>
    button(
      labelOf(advice),
      async () => {
        own.read = readingWith(lean(own.read), advice.read);
        if (await submit()) closeDialog();
      },
      { class: "advice" },
    );
  openDialog(
    `How to read ${data.file}`,
    () => [
      own.fault &&
        problem(own.fault, own.fault.advice?.filter((each) => each.read).map(mend) ?? []),
      h(
        "div.grid",
        null,
        input("Sheet", own.read.sheet, take("sheet"), { placeholder: "Detect" }),
        number("Row of column names", own.read.header_row, take("header_row"), {
          placeholder: "Detect",
          min: 1,
        }),
        select("Separator", SEPARATORS, own.read.separator, take("separator"), DETECTED),
        select(
          "Decimal mark",
          [
            [".", "Point, as in 1.5"],
            [",", "Comma, as in 1,5"],
          ],
          own.read.decimal,
          take("decimal"),
          DETECTED,
        ),
        select(
          "Order of dates",
          settings.choices.DateOrder,
          own.read.date_order,
          take("date_order"),
          DETECTED,
        ),
        input("Encoding", own.read.encoding, take("encoding"), { placeholder: "Detect" }),
        list("Rows to leave out", own.read.drop_rows, rows("drop_rows")),
        list("Rows to keep as data", own.read.keep_rows, rows("keep_rows")),
      ),
      list("Missing codes in every column", own.read.na, take("na"), {
        hint: "With commas between, as in -99, refused",
      }),
    ],
    { submit, action: "Read" },
  );
}
