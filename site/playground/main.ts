/** The page "Try your own series": takes a file or pasted rows, and asks the worker. */

import { element, write } from "../app/dom";
import { range } from "../app/numbers";
import { showTrial } from "./results";
import type { Asked } from "./series";
import type { Reply, Request } from "./worker";

const form = element("form", "source");
const picker = element("input", "file");
const pasted = element("textarea", "pasted");
const selects = [...element("div", "choices").querySelectorAll("select")];
const horizon = element("input", "horizon");
const { worker: workerUrl = "", calendars = "", megabytes } = form.dataset;

let worker: Worker | null = null;
let source = { name: "", text: "", answers: {} as Request["answers"], isNew: true };
/** Only the answer to the latest question is shown. */
let latest = 0;

function show(parts: { status?: string; problem?: string; choices?: boolean; results?: boolean }) {
  write("status", parts.status ?? "");
  write("problem-text", parts.problem ?? "");
  element("p", "problem").hidden = !parts.problem;
  element("div", "choices").hidden = !parts.choices;
  element("div", "results").hidden = !parts.results;
}

function fail(problem: string, { isRefusal = false, choices = false } = {}): void {
  latest++;
  element("span", "harder").hidden = !isRefusal;
  show({ problem, choices });
  if (choices) element("div", "choices").scrollIntoView({ block: "nearest" });
  element("p", "problem").scrollIntoView({ block: "nearest" });
}

function ask(): void {
  if (location.protocol === "file:") {
    fail("A browser will not run the network on a page opened from disk. Run: pastcast serve");
    return;
  }
  write("status", "Forecasting…");
  worker ??= new Worker(workerUrl);
  worker.onmessage = ({ data }: MessageEvent<Reply>) => data.id === latest && receive(data);
  worker.onerror = () => {
    worker = null;
    fail("The network's script did not arrive or did not start. Try again, or reload the page.");
  };
  const request = { ...source, id: ++latest, calendars: calendars.split(" ") };
  worker.postMessage({ ...request, horizon: horizon.valueAsNumber } satisfies Request);
}

/** Shows each question that has more than one answer. */
function offer(asked: Asked): void {
  for (const select of selects) {
    const { options = [], chosen = -1 } = asked[select.id as keyof Asked] ?? {};
    select.replaceChildren(new Option("Choose…", ""));
    for (const option of options) select.add(new Option(option, option));
    select.selectedIndex = chosen + 1;
    if (chosen >= 0) select.remove(0);
    select.labels[0].hidden = options.length < (select.id === "column" ? 1 : 2);
  }
}

function receive(reply: Reply): void {
  offer(reply.asked);
  write("name", source.name);
  if ("error" in reply) {
    const choices = !source.isNew || selects.some(({ length }) => length > 1);
    const isOpen = selects.some(({ length, value }) => length > 1 && !value);
    fail(reply.error, { isRefusal: reply.isRefusal && !isOpen, choices });
    return;
  }
  show({ status: "The forecast is ready.", choices: true, results: true });
  horizon.max = String(reply.trial.longestHorizon);
  horizon.valueAsNumber = reply.trial.horizon;
  showTrial(reply.trial);
  if (!source.isNew) return;
  source.isNew = false;
  element("h2", "name").focus({ preventScroll: true });
  element("div", "choices").scrollIntoView();
}

async function open(name: string, content: Blob): Promise<void> {
  if (content.size > Number(megabytes) * 1e6) {
    const size = Math.ceil(content.size / 1e5) / 10;
    fail(`${name}: ${size} MB is over this page's limit of ${megabytes} MB.`, { isRefusal: true });
    return;
  }
  const id = ++latest;
  const text = await content.text().catch(() => null);
  if (id !== latest) return;
  if (text === null) {
    fail(`${name} could not be read. Choose one file, and not a folder.`);
    return;
  }
  source = { name, text, answers: {}, isNew: true };
  horizon.value = "";
  show({});
  ask();
}

/** Half a year of a shop's days: a weekly pattern, growth and noise. */
function madeUpRows(): string {
  const week = [82, 78, 85, 96, 128, 161, 112];
  const rows = range(0, 181).map((day) => {
    const noise = ((Math.sin(day * day) + Math.sin(7.3 * day * day)) / 2) * 0.12;
    const date = new Date(Date.UTC(2024, 0, 1 + day)).toISOString().slice(0, 10);
    return `${date},${Math.round(week[day % 7] * (1 + day / 500 + noise))}`;
  });
  return ["date,visitors", ...rows].join("\n");
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  open("Pasted rows", new Blob([pasted.value]));
});
element("button", "example").addEventListener("click", () => {
  pasted.value = madeUpRows();
  open("A made-up example", new Blob([pasted.value]));
});
element("button", "choose").addEventListener("click", () => picker.click());
picker.addEventListener("change", () => {
  const [file] = picker.files ?? [];
  if (file) open(file.name, file);
  picker.value = ""; // so that the same file can be chosen again, once it is mended
});
horizon.addEventListener("change", ask);
for (const select of selects) {
  select.addEventListener("change", () => {
    source.answers[select.id as keyof Asked] = select.value;
    if (select.id === "time" || select.id === "dates") horizon.value = "";
    ask();
  });
}
for (const type of ["dragover", "dragleave", "drop"] as const) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dropping", type === "dragover");
    const [file] = event.dataTransfer.files;
    if (type === "drop" && file) open(file.name, file);
  });
}
element("p", "not-started").hidden = true;
element("fieldset", "fields").disabled = false;
