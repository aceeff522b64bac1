// Settling disputes by keyboard. The next dispute is shown at once, while the page's own forms are sent
// one after another behind it. Each answer is the page that a browser without this script would get.
const [desk, standing, shown, notices] = ["desk", "standing", "shown", "notices"].map(id => document.getElementById(id));
let coming = [...document.getElementById("coming").content.children];
// The keys of the disputes whose decision or skip has had no answer yet.
const unanswered = [];
let queue = Promise.resolve();
// The numbers of the requests so far, and of the latest whose answer decides what is shown next.
let sent = 0;
let awaited = 0;
let hasFailed = false;
let poll;

const current = () => shown.querySelector(".dispute");

function note(text, tone) {
  return Object.assign(document.createElement("p"), { textContent: text, className: tone });
}

notices.addEventListener("click", ({ target }) => target.matches(".notice") && target.remove());

function show(content) {
  shown.replaceChildren(content || note(desk.dataset.saving, "empty"));
  shown.focus({ preventScroll: true });
  shown.querySelector("mark.mismatch")?.scrollIntoView({ block: "nearest" });
}

function takeStanding(page) {
  standing.replaceChildren(...page.getElementById("standing").children);
  // A warning stays, since whoever types fast has moved on by the time it comes.
  notices.querySelectorAll(":scope > :not(.warning)").forEach(notice => notice.remove());
  notices.prepend(...page.querySelectorAll("main > .notice"));
}

function takeDisputes(page) {
  const first = page.getElementById("shown").firstElementChild;
  const passed = [...unanswered, current()?.dataset.dispute];
  coming = [first, ...page.getElementById("coming").content.children]
    .filter(card => card.dataset.dispute && !passed.includes(card.dataset.dispute));
  if (!current() && (coming.length || !unanswered.length)) show(coming.shift() || first);
}

// `request` is called when its turn comes. With `waits`, its answer decides what is shown next.
function send(request, waits) {
  clearTimeout(poll);
  unanswered.push(current()?.dataset.dispute);
  if (waits) coming = [];
  show(coming.shift());
  const number = ++sent;
  if (waits) awaited = number;
  queue = queue.then(async () => {
    if (hasFailed) return;
    const response = await request();
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok || !page.getElementById("desk")) throw new Error(response.statusText);
    unanswered.shift();
    takeStanding(page);
    // An earlier answer may list disputes that the awaited one settles.
    if (number >= awaited) takeDisputes(page);
    history.replaceState(null, "", response.url);
    if (response.status === 202 && !unanswered.length) poll = setTimeout(send, 1500, () => fetch(response.url), true);
  }).catch(() => {
    hasFailed = true;
    show(note(desk.dataset.unsaved, "notice error"));
  });
}

const fieldsOf = (form, submitter) => new URLSearchParams(new FormData(form, submitter));
const post = (form, body = fieldsOf(form)) => fetch(form.action, { method: "POST", body });

// Undo goes by the form as it is once the decisions before it are saved.
const undo = () => send(() => post(standing.querySelector("form")), true);

desk.addEventListener("submit", event => {
  event.preventDefault();
  const { target: form, submitter } = event;
  if (standing.contains(form)) return undo();
  const fields = fieldsOf(form, submitter);
  send(() => post(form, fields), fields.has("repeats") || fields.has("correct"));
});

desk.addEventListener("click", event => {
  const link = event.target.closest(".skipping");
  if (link) {
    event.preventDefault();
    send(() => fetch(link.href));
  }
});

desk.addEventListener("input", ({ target }) => {
  if (target.name === "repeats") shown.querySelectorAll("[name=repeats]").forEach(box => (box.checked = target.checked));
  const box = target.closest(".span-fields")?.querySelector("[type=checkbox]");
  if (box && box !== target) box.checked = true;
});

// Opens the correction, and gives the field of its first ticked span.
function correct() {
  const details = shown.querySelector("details");
  if (details) details.open = true;
  return details?.querySelector(".span-fields :checked + input, .span-fields [placeholder]");
}

// Words that are selected in the text become the bounds of that span.
shown.addEventListener("mouseup", ({ target }) => {
  const words = getSelection().toString().trim().replace(/\s+/g, " ");
  const field = words && target.closest(".passage") && correct();
  if (field) Object.assign(field, { value: words }).focus();
});

document.addEventListener("keydown", event => {
  const { target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || hasFailed) return;
  if (target.closest(".correction")) {
    if (event.key === "Enter" && target.matches("select")) target.form.requestSubmit();
    if (event.key === "Escape") {
      target.closest("details").open = false;
      shown.focus();
    }
    return;
  }
  if (event.key === "Escape") notices.replaceChildren();
  // The keys work only while the focus is on this part of the page, or nowhere.
  if (target !== document.body && !desk.contains(target)) return;
  const key = /^Digit\d$/.test(event.code) ? event.code.slice(-1) : event.key.toLowerCase();
  const control = /^\w$/.test(key) && desk.querySelector(`[aria-keyshortcuts="${key}"]`);
  if (!control) return;
  event.preventDefault();
  if (key === "c") correct().focus();
  else if (key !== "u") control.click();
  else if (unanswered.length || !control.disabled) undo();
});

addEventListener("beforeunload", event => {
  if (unanswered.some(Boolean) && !hasFailed) event.preventDefault();
});
shown.querySelector("mark.mismatch")?.scrollIntoView({ block: "nearest" });
