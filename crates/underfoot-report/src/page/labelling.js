"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];
const rows = all("input.label");
const asked = all("figure input.label");
const save = document.getElementById("save");
const labelOf = (input) => input.value.trim();

// The rule of `underfoot_core::spreadsheet::escape`, whose mark the reader of labels takes off again.
function looksLikeFormula(text) {
  const rest = text.replace(/^[' ]+/, "");
  const isNumber = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(rest) && Number.isFinite(Number(rest));
  return /^[=+\-@\t\r]/.test(rest) && !isNumber;
}

function cell(text) {
  const safe = looksLikeFormula(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function csv() {
  const columns = rows.some((input) => "log" in input.dataset) ? 4 : 3;
  const row = (input) => [input.dataset.start, input.dataset.end ?? "", labelOf(input), input.dataset.log ?? ""];
  const table = [["start", "end", "label", "log"], ...rows.filter(labelOf).map(row)];
  return table.map((cells) => `${cells.slice(0, columns).map(cell).join(",")}\n`).join("");
}

// Buttons are added as classes are typed, and never taken away: one that moved under the pointer would lose a click.
const offered = new Set();

function offer(name) {
  if (!name || offered.has(name)) return;
  offered.add(name);
  for (const input of asked) {
    const button = document.createElement("button");
    button.textContent = name;
    button.tabIndex = -1;
    button.addEventListener("click", () => {
      input.value = labelOf(input) === name ? "" : name;
      refresh();
    });
    input.nextElementSibling.append(button);
  }
}

function refresh() {
  for (const input of asked) {
    input.parentElement.classList.toggle("done", labelOf(input) !== "");
    for (const button of input.nextElementSibling.children) {
      button.setAttribute("aria-pressed", button.textContent === labelOf(input));
    }
  }
  document.getElementById("progress").textContent = `${asked.filter(labelOf).length} of ${asked.length} labelled`;
  save.disabled = !rows.some(labelOf);
}

asked.forEach((input, index) => {
  input.addEventListener("input", refresh);
  input.addEventListener("change", () => {
    offer(labelOf(input));
    refresh();
  });
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) (asked[index + 1] ?? save).focus();
  });
});

let saved = csv();
save.addEventListener("click", () => {
  saved = csv();
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([saved], { type: "text/csv" }));
  link.download = "labels.csv";
  link.click();
});
addEventListener("beforeunload", (event) => {
  if (csv() !== saved) event.preventDefault();
});

[...all("input.class"), ...rows].map(labelOf).forEach(offer);
refresh();
