// What every page shares. Users' text reaches the page as textContent, or escaped by the server.

class Failure extends Error {
  constructor({ message, faults = [], options = [], confirm, rows = [] }) {
    super(message);
    Object.assign(this, { faults, options, confirm, rows });
  }
}

async function call(path, options = {}) {
  const headers = { ...options.headers, authorization: `Bearer ${localStorage.getItem("token")}`, "nextrun-page": "1" };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Failure({
      message:
        options.body instanceof File
          ? "The sheet could not be sent. If it has changed, choose it again; if not, check that the app is still running."
          : "The app does not answer. Check that the window that runs it is still open.",
    });
  });
  if (!response.ok || response.headers.has("nextrun-failure")) throw new Failure(await response.json());
  return response;
}

export async function get(path) {
  return (await call(path)).json();
}

const openKeys = {};

// A request keeps its key until it succeeds, so that a retry is applied once even if the answer was lost.
export const keyFor = (path) => (openKeys[path] ??= crypto.randomUUID());

export async function send(path, body, method = "POST") {
  const headers = { "content-type": "application/json", "idempotency-key": keyFor(path) };
  const answer = await (await call(path, { method, headers, body: JSON.stringify(body) })).json();
  delete openKeys[path];
  return answer;
}

// A plain link would go without the token.
export async function download(link) {
  link.parentNode.querySelector(".fault")?.remove();
  try {
    const response = await call(link.href);
    const name = response.headers.get("content-disposition")?.split("''")[1] ?? link.pathname.split("/").at(-1);
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download: decodeURIComponent(name) }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (failure) {
    link.after(element("span", { className: "fault", role: "alert" }, ` ${failure.message}`));
  }
}

export async function sendSheet(path, file, pairs) {
  const query = new URLSearchParams([["name", file.name], ...pairs.filter(([, value]) => value)]);
  return (await call(`${path}?${query}`, { method: "POST", body: file })).json();
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// The controls whose name starts with a prefix, by the rest of their name.
export function named(scope, prefix = "") {
  const controls = [...scope.querySelectorAll("[name]")].filter(({ name }) => name.startsWith(prefix));
  return new Map(controls.map((control) => [control.name.slice(prefix.length), control]));
}

export function values(controls, keep) {
  const value = (control) => (control.type === "checkbox" ? control.checked : control.value);
  return Object.fromEntries([...controls].filter(([, each]) => keep(each)).map(([key, each]) => [key, value(each)]));
}

export const filled = (control) => control.value.trim() !== "";

export function changed(control) {
  const first = control.options ? control.querySelector("[selected]")?.value : control.defaultValue.replace(/[\r\n]/g, "");
  return control.value !== (first ?? "");
}

export const SETTLEMENTS = { correct: "Replace the stored values", new: "Record them as new runs", skip_unknown: "Leave those samples out" };

// Writes in the scope's message area, with a button for each next step.
export function tell(scope, kind, lines, steps = {}) {
  const area = scope.querySelector(".messages");
  const box = element("div", { className: `message ${kind}` }, ...lines.map((line) => element("p", {}, line)));
  for (const [label, onclick] of Object.entries(steps)) {
    box.append(element("button", { type: "button", className: box.querySelector("button") ? "" : "primary", onclick }, label));
  }
  area.replaceChildren(...(lines.length ? [box] : []));
  if (!scope.hasAttribute("data-live")) box.scrollIntoView({ block: "nearest" });
}

const ROWS_SHOWN = 2000;

// Adds the rows, as the app read them, to the scope's message.
export function showAsRead(scope, rows) {
  if (!rows.length) return;
  const names = [...new Set(rows.flatMap(Object.keys))];
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, String(cell ?? ""))));
  const body = rows.slice(0, ROWS_SHOWN).map((row) => line("td", names.map((name) => row[name])));
  const title = rows.length > ROWS_SHOWN ? `The first ${ROWS_SHOWN} rows as read` : "The values as read";
  const table = element("table", { className: "runs" }, element("thead", {}, line("th", names)), element("tbody", {}, ...body));
  const region = element("div", { className: "scroll", role: "region", ariaLabel: title, tabIndex: 0 }, table);
  scope.querySelector(".messages").append(element("div", { className: "capped" }, element("p", { className: "note" }, `${title}, in ${body.length} row${body.length > 1 ? "s" : ""}:`), region));
}

// The campaigns of a folder share the browser's storage.
export const storeKey = (name) => `${new URL(".", location).pathname} ${name}`;

// A receipt that is shown by the next page.
export function carry(receipt) {
  sessionStorage.setItem(storeKey("receipt"), JSON.stringify(receipt));
}

// Only what was done is good news. Remarks on it stand apart, and an unsafe run overrides both.
export function showReceipt(scope, { changed: didChange, messages, notes = [], unsafe = [] }) {
  if (unsafe.length) return tell(scope, "error", [`Unsafe: run${unsafe.length > 1 ? "s" : ""} ${unsafe.join(", ")}. Check the plant before you go on.`, ...messages]);
  if (!didChange) return tell(scope, "warning", messages);
  tell(scope, "warning", notes);
  const deeds = messages.filter((line) => !notes.includes(line)).map((line) => element("p", {}, line));
  scope.querySelector(".messages").prepend(element("div", { className: "message success" }, ...deeds));
  scope.querySelector(".messages").scrollIntoView({ block: "nearest" });
}

export function receiptOfPlan({ rows, notes }) {
  const [first, last] = [rows.at(0)?.run, rows.at(-1)?.run];
  const added = first === last ? `Run ${first} is in the table below.` : `Runs ${first} to ${last} are in the table below.`;
  return { changed: rows.length > 0, messages: rows.length ? [added, ...notes] : notes, notes };
}

export function showCarried(scope) {
  const receipt = sessionStorage.getItem(storeKey("receipt"));
  if (receipt) showReceipt(scope, JSON.parse(receipt));
  sessionStorage.removeItem(storeKey("receipt"));
}

export function clearFaults(scope) {
  for (const fault of scope.querySelectorAll(".fault")) fault.remove();
  for (const control of scope.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

let faultCount = 0;

function markFault(control, message) {
  const note = element("p", { className: "fault", id: `fault-${++faultCount}` }, message.replace(/^row \d+: /, ""));
  control.closest(".field, td").append(note);
  control.ariaInvalid = "true";
  control.setAttribute("aria-describedby", note.id);
  control.closest("details")?.setAttribute("open", "");
}

// Each mistake goes beside its field. What has no field goes to the message area.
export function showFailure(scope, failure, { locate = () => null, name = () => null, settle } = {}) {
  if (!(failure instanceof Failure)) throw failure;
  if (failure.faults.some(({ remedies }) => remedies.some(({ key }) => key === "sheet"))) scope.querySelector("details:has([name=pattern])")?.setAttribute("open", "");
  const controls = failure.faults.map(locate);
  const advised = new Set(); // each piece of advice stands once, at the first field that needs it
  failure.faults.forEach(({ message, advice }, i) => {
    if (!controls[i]) return;
    markFault(controls[i], advice && !advised.has(advice) ? `${message} ${advice}` : message);
    advised.add(advice);
  });
  const marked = controls.length && controls.every(Boolean) && !failure.confirm;
  const message = marked
    ? "Nothing was changed. See the marked fields."
    : failure.message.replace(/^( +)row (\d+)/gm, (place, indent, row) => (name({ row }) ? indent + name({ row }) : place));
  const steps = settle?.(failure) || {};
  tell(scope, Object.keys(steps).length ? "warning" : "error", [message], steps);
  showAsRead(scope, failure.rows);
  if (!scope.hasAttribute("data-live")) scope.querySelector("[aria-invalid]")?.focus(); // or it would take what is being typed
}

// Runs one action for a form. The page is never reloaded on a mistake, so what was typed stays.
export async function attempt(form, action, handling) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  clearFaults(form);
  tell(form, "", []);
  for (const stale of document.querySelectorAll(".messages .success")) stale.remove();
  try {
    await action();
  } catch (failure) {
    showFailure(form, failure, handling);
  } finally {
    form.ariaBusy = null;
  }
}

export function onSubmit(form, handler) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handler(event);
  });
}

const latestLoad = new WeakMap();

// Only the answer to the latest request for a place is used; an earlier one gives undefined.
export async function latest(place, path) {
  const ticket = {};
  latestLoad.set(place, ticket);
  place.ariaBusy = "true";
  const answer = await call(path).then((response) => response.text()).catch((failure) => failure);
  if (latestLoad.get(place) !== ticket) return undefined;
  place.ariaBusy = null;
  if (answer instanceof Error) throw answer;
  return answer;
}

export function showIn(place, failure) {
  place.replaceChildren(element("div", { className: "message error", role: "alert" }, element("p", {}, failure.message)));
}

// Parts that need the model come after the page, so that the page never waits for a fit.
export async function loadPart(place, query = location.search) {
  try {
    const html = await latest(place, place.dataset.part + query);
    if (html !== undefined) place.innerHTML = html;
  } catch (failure) {
    showIn(place, failure);
  }
}

// Hands over a sheet that is chosen in the input, or dropped anywhere on the page.
export function onSheet(input, handler) {
  const zone = input.closest(".drop");
  const take = (files) => {
    if (input.form.ariaBusy) return; // or one sheet's preview could stand for another
    zone.querySelector("output").textContent = files.length > 1 ? "One sheet at a time, please." : files[0].name;
    zone.scrollIntoView({ block: "center" });
    if (files.length === 1) handler(files[0]);
    input.value = ""; // so that the same file, put right, can be chosen again
  };
  input.addEventListener("change", () => input.files.length && take(input.files));
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop" && event.dataTransfer.files.length) take(event.dataTransfer.files);
    });
  }
}

export function warnOnLeaving(isUnsaved) {
  addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
}

// What `api/record` takes for edits of runs. Each edit has the run as it was `seen`, and what was `typed`.
export function recordOf(edits) {
  const isEmpty = ([, text]) => !text.trim();
  // A measurement finishes a pending run. Any other status changes only when it is chosen.
  const staying = ({ status }) => (["failed", "cancelled"].includes(status) ? { status } : {});
  const parts = edits.map(({ seen, typed }) => [seen.run, Object.entries({ ...staying(seen), ...typed })]);
  return {
    rows: parts.map(([run, cells]) => ({ run, ...Object.fromEntries(cells.filter((cell) => !isEmpty(cell))) })),
    erase: Object.fromEntries(parts.map(([run, cells]) => [run, cells.filter(isEmpty).map(([name]) => name)])),
    seen: edits.map(({ seen }) => seen),
  };
}

// A button that was offered for the old values must not act on the new ones.
export function withdrawOnInput(form) {
  form.addEventListener("input", () => form.querySelector(".messages button") && tell(form, "", []));
}
