// Forms that call the JSON API:
//   <form data-api="POST /path" data-body="{…}" data-then="/ui/path/{id}">
//     <input data-key='["params", "cp"]' data-kind="number">
// A field left empty is not sent. Without data-then, the page is loaded again.

const csrfToken = document.querySelector("meta[name=csrf-token]").content;

/** The API's answer. It throws the problem document. XMLHttpRequest, since fetch cannot tell how far an upload has come. */
export function call(method, path, body, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, path);
    request.responseType = "json";
    request.setRequestHeader("X-CSRF-Token", csrfToken);
    if (typeof body === "string") request.setRequestHeader("Content-Type", "application/json");
    request.upload.onprogress = onProgress;
    request.onerror = () => reject({ detail: "The server cannot be reached." });
    request.onload = () => {
      if (request.status < 400) resolve(request.response);
      else reject(request.response ?? { detail: `The server answered ${request.status}.` });
    };
    request.send(body);
  });
}

export async function submit(form) {
  if (form.ariaBusy) return;
  const [method, path] = form.dataset.api.split(" ");
  const bar = form.querySelector("progress");
  form.ariaBusy = "true";
  explain(form, { detail: "" });
  try {
    await requireUnchanged(form, path);
    if (bar) bar.hidden = false;
    proceed(form, await call(method, path, bodyOf(form), bar && ((sent) => advance(bar, sent))));
  } catch (problem) {
    explain(form, problem);
  } finally {
    form.ariaBusy = null;
    if (bar) bar.hidden = true;
  }
}

/** A PUT replaces the whole, so a page that has grown old must not undo someone else's change. */
async function requireUnchanged(form, path) {
  const seen = form.dataset.unlessChanged;
  if (seen && (await call("GET", path)).version !== JSON.parse(seen)) {
    throw { detail: "Someone changed this after you opened the page. Reload it." };
  }
}

function advance(bar, { loaded, total }) {
  if (loaded < total) bar.value = loaded / total;
  else bar.removeAttribute("value");
}

function bodyOf(form) {
  const body = JSON.parse(form.dataset.body ?? "{}");
  for (const input of form.querySelectorAll("[data-key]:enabled")) {
    if (input.value === "" || input.matches("[type=checkbox]:not(:checked), [type=radio]:not(:checked)")) continue;
    const keys = JSON.parse(input.dataset.key);
    const last = keys.pop();
    const holder = keys.reduce((outer, key) => (outer[key] ??= {}), body);
    const value = input.type === "checkbox" ? [...(holder[last] ?? []), valueOf(input)] : valueOf(input);
    // Plain assignment would lose a column called __proto__.
    Object.defineProperty(holder, last, { value, enumerable: true, configurable: true });
  }
  const file = form.querySelector("[type=file]");
  if (!file) return JSON.stringify(body);
  const parts = new FormData();
  for (const [name, value] of Object.entries(body)) parts.append(name, JSON.stringify(value));
  parts.append("file", file.files[0]);
  return parts;
}

function valueOf(input) {
  if (input.type === "number") return input.valueAsNumber;
  if (input.dataset.kind !== "json") return input.value;
  try {
    return JSON.parse(input.value);
  } catch {
    return input.value; // A bare word. If that is wrong here, the API says what it wants.
  }
}

function proceed(form, answer) {
  const place = form.querySelector("[data-answer]");
  if (place) {
    place.textContent = answer[place.dataset.answer];
    place.parentElement.hidden = false;
    form.reset();
  } else if (form.dataset.then) {
    location.assign(form.dataset.then.replace(/\{(\w+)\}/, (_, key) => answer[key]));
  } else {
    location.reload();
  }
}

function explain(form, problem) {
  if (problem.status === 401) return location.reload();
  const alert = form.querySelector(".refusal");
  if (alert) alert.textContent = problem.detail ?? problem.message;
  const faulty = new Set(problem.errors?.map((error) => error.field));
  for (const input of form.querySelectorAll("[data-key]")) {
    const keys = JSON.parse(input.dataset.key);
    input.ariaInvalid = faulty.has(keys.join(".")) || faulty.has(keys.at(-1)) ? "true" : null;
    if (input.ariaInvalid) input.closest("details")?.setAttribute("open", "");
  }
}
